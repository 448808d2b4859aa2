---
- name: Remove all that is left of ours
  gpulab.stack._uninstall:
    step: finish
  register: __gpu_host_removal_result
