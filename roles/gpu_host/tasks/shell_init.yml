---
- name: Find the environments' root
  gpulab.stack._place:
    root: "{{ gpu_host_result.plan.internal.conda_env.root }}"
    shared_root: "{{ gpu_host_result.plan.internal.conda_env.shared_root }}"
  register: __gpu_host_place

- name: Change the shells' files
  ansible.builtin.include_role:
    name: gpulab.stack.conda_env
    tasks_from: shell_init
  vars:
    conda_env_result: "{{ __gpu_host_place }}"
    __conda_env_settings: "{{ gpu_host_result.plan.internal.conda_env }}"
