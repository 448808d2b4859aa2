---
- name: Agree on versions with the other hosts
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: agree
    rolespec_validate: false

- name: Count the host as planned
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'sound') }}"

- name: Refuse what cannot work, and change the system or await a build or a batch
  ansible.builtin.import_tasks: phase.yml
  vars:
    __gpulab_phase: look

- name: Build and verify the environments
  ansible.builtin.import_tasks: phase.yml
  vars:
    __gpulab_phase: environments
