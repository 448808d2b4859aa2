---
- name: Join the hosts that wait for each other
  ansible.builtin.group_by:
    key: __gpulab_waiting
  changed_when: false

- name: Await the other hosts' offers
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'awaits-peers') }}"
