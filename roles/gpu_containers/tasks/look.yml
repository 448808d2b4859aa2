---
- name: Rehearse what Docker needs
  gpulab.stack.__gpu_software:
    role: gpu_containers
    rehearse: true
