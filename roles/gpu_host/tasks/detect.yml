---
- name: Detect the GPUs and what is installed
  gpulab.stack._detect:
  register: __gpu_host_detection
