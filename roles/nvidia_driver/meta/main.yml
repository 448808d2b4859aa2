---
galaxy_info:
  author: gpulab.stack contributors
  description: Install, change or remove NVIDIA's driver without disturbing a busy host
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
