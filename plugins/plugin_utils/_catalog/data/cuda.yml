---
# `driver` came with the release; `minimum_driver` is the floor under minor-version compatibility.
- &cuda12
  version: "12.0"
  driver: "525.60.13"
  minimum_driver: "525.60.13"
  source: CUDA release notes, driver table; docs.nvidia.com/deploy/cuda-compatibility
- {<<: *cuda12, version: "12.1", driver: "530.30.02"}
- {<<: *cuda12, version: "12.2", driver: "535.54.03"}
- {<<: *cuda12, version: "12.3", driver: "545.23.06"}
- {<<: *cuda12, version: "12.4", driver: "550.54.14"}
- {<<: *cuda12, version: "12.5", driver: "555.42.02"}
- {<<: *cuda12, version: "12.6", driver: "560.28.03"}
- {<<: *cuda12, version: "12.8", driver: "570.26"}
- {<<: *cuda12, version: "12.9", driver: "575.51.03"}
- {<<: *cuda12, version: "13.0", driver: "580.65.06", minimum_driver: "580"}
