---
# TensorFlow releases. Fields are described in docs/catalog.md.
- version: "2.15.0"
  python: ["3.9", "3.10", "3.11"]
  glibc: "2.17"
  machines: [x86_64]
  built_with: {cuda: "12.2", cudnn: "8.9"}
  toolkit: cuda-12.2
  machine_code: ["5.0", "6.0", "7.0", "7.5", "8.0"]
  ptx: "8.0"
  disk_mb: {cpu: 1900, cuda: 5000}
  source: the wheels' metadata and build_info.py; tensorflow/docs site/en/install/source.md
- {version: "2.15.0.post1", like: "2.15.0"}
- {version: "2.15.1", like: "2.15.0"}
- version: "2.16.1"
  like: "2.15.0"
  python: ["3.9", "3.10", "3.11", "3.12"]
  machines: [x86_64, aarch64]
  built_with: {cuda: "12.3", cudnn: "8.9"}
  toolkit: cuda-12.3
  machine_code: ["5.0", "6.0", "7.0", "8.0", "9.0"]
  ptx: "9.0"
  disk_mb: {cpu: 1900, cuda: 5300}
- {version: "2.16.2", like: "2.16.1"}
- version: "2.17.0"
  like: "2.16.1"
  machine_code: ["6.0", "7.0", "8.0", "8.9", "9.0"]
- {version: "2.17.1", like: "2.17.0"}
- version: "2.18.0"
  like: "2.17.0"
  built_with: {cuda: "12.5", cudnn: "9.3"}
  toolkit: cuda-12.5
  disk_mb: {cpu: 2000, cuda: 5400}
- {version: "2.18.1", like: "2.18.0"}
- {version: "2.19.0", like: "2.18.0"}
- {version: "2.19.1", like: "2.18.0"}
- version: "2.20.0"
  like: "2.18.0"
  python: ["3.9", "3.10", "3.11", "3.12", "3.13"]
  toolkit: cuda-12.9
  disk_mb: {cpu: 2300, cuda: 7000}
- version: "2.21.0"
  like: "2.20.0"
  python: ["3.10", "3.11", "3.12", "3.13"]
  glibc: "2.27"
- version: "2.22.0"
  like: "2.21.0"
  python: ["3.10", "3.11", "3.12", "3.13", "3.14"]
  built_with: {cuda: "12.5", cudnn: "9.10"}
  disk_mb: {cpu: 2400, cuda: 8200}
  source: the wheels' metadata and contents
