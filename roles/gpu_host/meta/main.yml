---
galaxy_info:
  author: gpulab.stack contributors
  description: Detect a host's GPUs and plan its stack
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
