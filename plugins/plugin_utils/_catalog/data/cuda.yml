---
# `driver` came with the release; `minimum_driver` is the floor under minor-version compatibility.
- version: "12.0"
  driver: "525.60.13"
  minimum_driver: "525.60.13"
  source: CUDA release notes, driver table; docs.nvidia.com/deploy/cuda-compatibility
- {version: "12.1", like: "12.0", driver: "530.30.02"}
- {version: "12.2", like: "12.0", driver: "535.54.03"}
- {version: "12.3", like: "12.0", driver: "545.23.06"}
- {version: "12.4", like: "12.0", driver: "550.54.14"}
- {version: "12.5", like: "12.0", driver: "555.42.02"}
- {version: "12.6", like: "12.0", driver: "560.28.03"}
- {version: "12.8", like: "12.0", driver: "570.26"}
- {version: "12.9", like: "12.0", driver: "575.51.03"}
- {version: "13.0", like: "12.0", driver: "580.65.06", minimum_driver: "580"}
