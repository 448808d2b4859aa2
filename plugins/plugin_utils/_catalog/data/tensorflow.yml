---
# TensorFlow releases. Fields are described in docs/catalog.md.
- &tf215
  version: "2.15.0"
  python: ["3.9", "3.10", "3.11"]
  glibc: "2.17"
  machines: [x86_64]
  built_with: {cuda: "12.2", cudnn: "8.9"}
  toolkit: cuda-12.2
  machine_code: ["5.0", "6.0", "7.0", "7.5", "8.0"]
  ptx: "8.0"
  disk_mb: {cpu: 1900, cuda: 5000}
  source: the wheels' metadata and build_info.py; tensorflow/docs site/en/install/source.md
- {<<: *tf215, version: "2.15.0.post1"}
- {<<: *tf215, version: "2.15.1"}
- &tf216
  <<: *tf215
  version: "2.16.1"
  python: ["3.9", "3.10", "3.11", "3.12"]
  machines: [x86_64, aarch64]
  built_with: {cuda: "12.3", cudnn: "8.9"}
  toolkit: cuda-12.3
  machine_code: ["5.0", "6.0", "7.0", "8.0", "9.0"]
  ptx: "9.0"
  disk_mb: {cpu: 1900, cuda: 5300}
- {<<: *tf216, version: "2.16.2"}
- &tf217
  <<: *tf216
  version: "2.17.0"
  machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"]
- {<<: *tf217, version: "2.17.1"}
- &tf218
  <<: *tf217
  version: "2.18.0"
  built_with: {cuda: "12.5", cudnn: "9.3"}
  toolkit: cuda-12.5
  disk_mb: {cpu: 2000, cuda: 5400}
- {<<: *tf218, version: "2.18.1"}
- {<<: *tf218, version: "2.19.0"}
- {<<: *tf218, version: "2.19.1"}
- &tf220
  <<: *tf218
  version: "2.20.0"
  python: ["3.9", "3.10", "3.11", "3.12", "3.13"]
  toolkit: cuda-12.9
  disk_mb: {cpu: 2300, cuda: 7000}
- &tf221
  <<: *tf220
  version: "2.21.0"
  python: ["3.10", "3.11", "3.12", "3.13"]
  glibc: "2.27"
- <<: *tf221
  version: "2.22.0"
  python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
  built_with: {cuda: "12.5", cudnn: "9.10"}
  disk_mb: {cpu: 2400, cuda: 8200}
  source: the wheels' metadata and contents
