---
- name: Gather the tools and the environments' packages
  gpulab.stack._bundle:
