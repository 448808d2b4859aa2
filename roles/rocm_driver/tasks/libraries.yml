---
- name: Change and check ROCm, and who may use the GPUs
  gpulab.stack._gpu_software:
    role: rocm_driver
    alone: "{{ __rocm_driver_alone | default(false) }}"
  register: rocm_driver_libraries_result
