---
galaxy_info:
  author: gpulab.stack contributors
  description: A conda environment that works without activation
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
