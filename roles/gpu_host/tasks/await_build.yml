---
- name: Join the hosts that use a wheel from source
  ansible.builtin.group_by:
    key: __gpulab_waiting
  changed_when: false

- name: Await the build
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'awaits-build') }}"
