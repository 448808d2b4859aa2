---
- name: Join the rollout
  ansible.builtin.group_by:
    key: __gpulab_rolling
  changed_when: false

- name: Await a batch
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'awaits-batch') }}"
