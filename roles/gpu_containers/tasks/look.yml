---
- name: Rehearse what Docker needs
  gpulab.stack._gpu_software:
    role: gpu_containers
    rehearse: true
