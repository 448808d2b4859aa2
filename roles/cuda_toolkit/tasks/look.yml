---
- name: Rehearse what the toolkits need
  gpulab.stack._gpu_software:
    role: cuda_toolkit
    rehearse: true
