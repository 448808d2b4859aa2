---
galaxy_info:
  author: gpulab.stack contributors
  description: JAX environments, verified before they are used
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
