---
- name: Detect the GPUs and what is installed
  gpulab.stack.__detect:
  register: __gpu_host_detection
