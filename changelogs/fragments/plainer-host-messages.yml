---
minor_changes:
  - >-
    Many messages of the doctor, the benchmark, verification and the driver roles are reworded to be plainer.
    The codes of findings and the JSON keys are unchanged.
