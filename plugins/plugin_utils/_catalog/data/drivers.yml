---
# NVIDIA driver branches. `flavors` starts with the branch's default.
- &old
  branch: "390"
  flavors: [proprietary]
  long_term: true
  maintained: false
  source: docs.nvidia.com/datacenter/tesla/drivers, supported drivers; endoflife.date/nvidia
- {<<: *old, branch: "470"}
- {<<: *old, branch: "535", flavors: [proprietary, open]}
- {<<: *old, branch: "550", flavors: [proprietary, open], long_term: false}
- &both {<<: *old, branch: "570", flavors: [open, proprietary], long_term: false}
- {<<: *both, branch: "575"}
- {<<: *both, branch: "580", long_term: true, maintained: true}
- {<<: *both, branch: "590"}
- {<<: *both, branch: "595", maintained: true}
- {<<: *both, branch: "610"}
- {<<: *both, branch: "615", flavors: [open]}
- {<<: *both, branch: "620", flavors: [open], long_term: true, maintained: true}
