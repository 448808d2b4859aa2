---
- name: Return an environment to an earlier generation
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: rollback
  vars:
    __gpu_host_for: tensorflow
