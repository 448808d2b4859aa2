---
galaxy_info:
  author: gpulab.stack contributors
  description: Give Docker the host's GPUs
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
