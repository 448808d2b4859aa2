---
minor_changes:
  - An environment's wheels are downloaded while its conda packages are installed.
