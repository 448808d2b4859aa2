---
- name: Plan, build and verify the environments
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: install
  vars:
    __gpu_host_for: pytorch
