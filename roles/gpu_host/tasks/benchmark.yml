---
- name: Check the settings and detect the host
  ansible.builtin.import_tasks: prepare.yml

- name: Time the idle GPUs and the CPU
  gpulab.stack._benchmark:
  register: gpu_host_benchmark_result
