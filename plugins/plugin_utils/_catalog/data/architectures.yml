---
# NVIDIA's GPU generations, with the CUDA releases and driver branches that serve each.
- &fermi
  name: Fermi or older
  capability: "<3"
  cuda: "<=8.0"
  drivers: "<=390"
  flavors: [proprietary]
  source: docs.nvidia.com/datacenter/tesla/drivers, architecture matrix; NVIDIA/open-gpu-kernel-modules README
- {<<: *fermi, name: Kepler (3.0), capability: ">=3,<3.5", cuda: "<=10.2", drivers: "<=470"}
- {<<: *fermi, name: Kepler, capability: ">=3.5,<4", cuda: "<=11.8", drivers: "<=470"}
- {<<: *fermi, name: Maxwell, capability: "==5.*", cuda: "<=12.9", drivers: "<=580"}
- {<<: *fermi, name: Pascal, capability: "==6.*", cuda: ">=8.0,<=12.9", drivers: "<=580"}
- {<<: *fermi, name: Volta, capability: ">=7,<7.5", cuda: ">=9.0,<=12.9", drivers: ">=384,<=580"}
- &turing
  <<: *fermi
  name: Turing
  capability: "==7.5"
  cuda: ">=10.0"
  drivers: ">=410"
  flavors: [open, proprietary]
- {<<: *turing, name: Ampere, capability: ">=8,<8.9", cuda: ">=11.0", drivers: ">=450"}
- {<<: *turing, name: Ada, capability: "==8.9", cuda: ">=11.0", drivers: ">=520"}
- {<<: *turing, name: Hopper, capability: "==9.*", cuda: ">=11.8", drivers: ">=520"}
- {<<: *turing, name: Blackwell, capability: ">=10", cuda: ">=12.8", drivers: ">=570", flavors: [open]}
