---
# NVIDIA driver branches. `flavors` starts with the branch's default.
- branch: "390"
  flavors: [proprietary]
  long_term: true
  maintained: false
  source: docs.nvidia.com/datacenter/tesla/drivers, supported drivers; endoflife.date/nvidia
- {branch: "470", like: "390"}
- {branch: "525", like: "390", long_term: false}
- {branch: "535", like: "390", flavors: [proprietary, open]}
- {branch: "550", like: "390", flavors: [proprietary, open], long_term: false}
- {branch: "570", like: "390", flavors: [open, proprietary], long_term: false}
- {branch: "575", like: "570"}
- {branch: "580", like: "570", long_term: true, maintained: true}
- {branch: "590", like: "570"}
- {branch: "595", like: "570", maintained: true}
- {branch: "610", like: "570"}
- {branch: "615", like: "570", flavors: [open]}
- {branch: "620", like: "570", flavors: [open], long_term: true, maintained: true}
