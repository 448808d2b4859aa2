---
# The settings are not checked, since what is installed does not depend on them.
- name: List what is installed
  gpulab.stack._status:
  register: __gpu_host_status_result
