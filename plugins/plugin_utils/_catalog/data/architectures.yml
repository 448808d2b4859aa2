---
# NVIDIA's GPU generations, with the CUDA releases and driver branches that serve each.
- name: Fermi or older
  capability: "<3"
  cuda: "<=8.0"
  drivers: "<=390"
  flavors: [proprietary]
  source: docs.nvidia.com/datacenter/tesla/drivers, architecture matrix; NVIDIA/open-gpu-kernel-modules README
- {name: Kepler (3.0), like: Fermi or older, capability: ">=3,<3.5", cuda: "<=10.2", drivers: "<=470"}
- {name: Kepler, like: Fermi or older, capability: ">=3.5,<4", cuda: "<=11.8", drivers: "<=470"}
- {name: Maxwell, like: Fermi or older, capability: "==5.*", cuda: "<=12.9", drivers: "<=580"}
- {name: Pascal, like: Fermi or older, capability: "==6.*", cuda: ">=8.0,<=12.9", drivers: "<=580"}
- {name: Volta, like: Fermi or older, capability: ">=7,<7.5", cuda: ">=9.0,<=12.9", drivers: ">=384,<=580"}
- name: Turing
  like: Fermi or older
  capability: "==7.5"
  cuda: ">=10.0"
  drivers: ">=410"
  flavors: [open, proprietary]
- {name: Ampere, like: Turing, capability: ">=8,<8.9", cuda: ">=11.0", drivers: ">=450"}
- {name: Ada, like: Turing, capability: "==8.9", cuda: ">=11.0", drivers: ">=520"}
- {name: Hopper, like: Turing, capability: "==9.*", cuda: ">=11.8", drivers: ">=520"}
- {name: Blackwell, like: Turing, capability: ">=10", cuda: ">=12.8", drivers: ">=570", flavors: [open]}
