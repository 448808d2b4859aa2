---
galaxy_info:
  author: gpulab.stack contributors
  description: Build a TensorFlow wheel from source, once for a fleet
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
