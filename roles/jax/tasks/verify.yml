---
- name: Verify the environments in use
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: verify
  vars:
    __gpu_host_for: jax
