---
- name: Change and verify the toolkits
  gpulab.stack._gpu_software:
    role: cuda_toolkit
  register: cuda_toolkit_result
