---
- name: Rehearse what the toolkits need
  gpulab.stack.__gpu_software:
    role: cuda_toolkit
    rehearse: true
