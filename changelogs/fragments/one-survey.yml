---
minor_changes:
  - A run with nothing to change asks each host about all of a framework's environments in one call.
