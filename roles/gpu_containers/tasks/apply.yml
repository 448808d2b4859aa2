---
- name: Give Docker the GPUs
  gpulab.stack._gpu_software:
    role: gpu_containers
  register: gpu_containers_result
