---
# The builds on PyTorch's own index. None is measured: the index was not read, so each rests on its `source`.
# A row is passed over for a release whose wheel on PyPI is that same build. Of the rows that serve a host, the first
# is taken. The Pythons are taken to be those of the wheel on PyPI.
- name: cpu
  release: ">=1.7"
  source: pytorch.org, previous versions; replicate/cog, torch_compatibility.json
- {name: cpu for aarch64, like: cpu, release: ">=2.11", machine: aarch64, source: "pytorch/test-infra, generate_binary_build_matrix.py"}

- name: cu132
  release: ">=2.12,<2.15"
  machine_code: ["7.5", "8.0", "8.6", "9.0", "10.0", "12.0"]
  source: pytorch/pytorch, RELEASE.md and .ci/manywheel; pytorch/test-infra, generate_binary_build_matrix.py
- {name: cu130, like: cu132, release: ">=2.9,<2.11", ptx: "12.0"}
- {name: cu130 from 2.15, like: cu132, release: ">=2.15,<2.17", source: the tables inside the wheels on PyPI}
- {name: cu134, like: cu130 from 2.15}
- {name: cu135, like: cu134, release: "==2.16.*"}
- {name: cu129 for 2.11, like: cu132, release: "==2.11.*"}
- {name: cu129, like: cu130, release: "==2.8.*", machine_code: ["7.0", "7.5", "8.0", "8.6", "9.0", "10.0", "12.0"]}
- {name: cu128, like: cu132, release: "==2.11.*"}
- {name: cu128 for 2.7, like: cu130, release: "==2.7.*", source: "pytorch.org, previous versions; astral-sh/uv#14742"}
# pytorch/pytorch#190385 ends it, although the tables inside 2.15 and 2.16 still name it.
- {name: cu126, like: cu132, release: ">=2.8,<2.15", cudnn: "9.10", machine_code: &maxwell ["5.0", "6.0", "7.0", "7.5", "8.0", "8.6", "9.0"]}
- name: cu124
  release: "==2.4.*"
  machine_code: *maxwell
  source: pytorch.org, previous versions; pytorch/builder, manywheel/ on each release branch
- {name: cu126 for 2.6, like: cu124, release: "==2.6.*", glibc: "2.28"}
- {name: cu121, like: cu124, release: "==2.5.*"}
- {name: cu118, like: cu124, release: ">=2.0,<2.8", machine_code: ["3.7", "5.0", "6.0", "7.0", "7.5", "8.0", "8.6", "9.0"]}
- {name: cu116, like: cu124, release: ">=1.12,<2", machine_code: ["3.7", "5.0", "6.0", "7.0", "7.5", "8.0", "8.6"]}
- {name: cu113, like: cu116, release: ">=1.10,<1.13"}
- {name: cu115, like: cu116, release: "==1.11.*"}
- {name: cu111, like: cu116, release: ">=1.8,<1.11"}
- {name: cu110, like: cu124, release: "==1.7.*", machine_code: ["3.7", "5.0", "6.0", "7.0", "7.5", "8.0"]}
- {name: cu101, like: cu124, release: "==1.8.*", machine_code: ["3.7", "5.0", "6.0", "7.0"]}
- {name: cu101 for 1.7, like: cu110, machine_code: ["3.7", "5.0", "6.0", "7.0", "7.5"]}
- {name: cu92, like: cu101, release: "==1.7.*"}

- name: cu130 for aarch64
  release: ">=2.9,<2.11"
  machine: aarch64
  machine_code: ["8.0", "9.0", "10.0", "11.0", "12.0"]
  source: pytorch/pytorch, aarch64_ci_build.sh and .ci/manywheel; pytorch/test-infra, generate_binary_build_matrix.py
- {name: cu132 for aarch64, like: cu130 for aarch64, release: ">=2.12,<2.15"}
- {name: cu129 for aarch64, like: cu130 for aarch64, release: "==2.8.*", machine_code: ["8.0", "9.0", "10.0", "12.0"]}
- {name: cu128 for aarch64, like: cu129 for aarch64, release: ">=2.9,<2.11"}
- {name: cu128 for 2.7 on aarch64, like: cu130 for aarch64, release: "==2.7.*", machine_code: ["9.0", "10.0", "12.0"]}
- {name: cu126 for aarch64, like: cu130 for aarch64, release: ">=2.9,<2.15", machine_code: ["8.0", "9.0"]}
- {name: cu126 for 2.6 on aarch64, like: cu130 for aarch64, release: "==2.6.*", machine_code: ["9.0"]}
- {name: cu124 for aarch64, like: cu126 for 2.6 on aarch64, release: ">=2.4,<2.6", source: pytorch/builder}

- name: rocm7.2
  release: ">=2.11,<2.15"
  gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1102, gfx1150, gfx1151, gfx1200, gfx1201]
  source: pytorch/pytorch, RELEASE.md; astral-sh/uv, crates/uv-torch
- name: rocm7.1
  like: rocm7.2
  release: ">=2.10,<2.14"
  gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
- {name: rocm7.0, like: rocm7.1, release: "==2.10.*"}
- name: rocm6.4
  like: rocm7.2
  release: ">=2.8,<2.10"
  gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100, gfx1101, gfx1102, gfx1200, gfx1201]
- {name: rocm6.3, like: rocm6.4, release: ">=2.7,<2.10"}
- name: rocm6.2.4
  release: ">=2.6,<2.8"
  glibc: "2.28"
  gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx942, gfx1030, gfx1100]
  source: pytorch.org, previous versions; pytorch/builder, manywheel/ on each release branch
- {name: rocm6.2, like: rocm6.2.4, release: "==2.5.*", glibc: ""}
- {name: rocm6.1, like: rocm6.2, release: ">=2.4,<2.7"}
- {name: rocm6.0, like: rocm6.2, release: ">=2.3,<2.5"}
- {name: rocm5.7, like: rocm6.2, release: ">=2.2,<2.4", gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx1030, gfx1100]}
- {name: rocm5.6, like: rocm5.7, release: ">=2.1,<2.3"}
- {name: rocm5.5, like: rocm5.7, release: "==2.1.*"}
- {name: rocm5.4.2, like: rocm6.2, release: "==2.0.*", gfx_targets: [gfx900, gfx906, gfx908, gfx90a, gfx1030]}
- {name: rocm5.3, like: rocm5.4.2}
- {name: rocm5.2, like: rocm5.4.2, release: "==1.13.*"}
- {name: rocm5.1.1, like: rocm5.4.2, release: "==1.12.*"}
- {name: rocm4.5.2, like: rocm5.4.2, release: "==1.11.*"}
- {name: rocm4.2, like: rocm6.2, release: ">=1.9,<1.11", gfx_targets: [gfx803, gfx900, gfx906, gfx908]}
- {name: rocm4.1, like: rocm4.2}
- {name: rocm4.0.1, like: rocm4.2, release: ">=1.8,<1.11"}
- {name: rocm3.10, like: rocm4.2, release: "==1.8.*"}
