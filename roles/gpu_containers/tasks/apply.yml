---
- name: Give Docker the GPUs
  gpulab.stack.__gpu_software:
    role: gpu_containers
  register: gpu_containers_result
