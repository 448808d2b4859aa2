---
minor_changes:
  - An environment's wheels are downloaded while its conda packages are installed.
  - "``plan`` names the old generations that would be deleted after a new one is built."
