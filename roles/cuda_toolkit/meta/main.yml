---
galaxy_info:
  author: gpulab.stack contributors
  description: Install system CUDA toolkits side by side, with cuDNN and NCCL
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
