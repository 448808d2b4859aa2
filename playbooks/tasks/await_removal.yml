---
- name: Look at each driver
  ansible.builtin.include_tasks: removal_step.yml
  loop: "{{ __gpu_host_removal_result.drivers | list }}"
  loop_control:
    loop_var: __gpu_host_driver
  vars:
    __gpulab_step: look

- name: Join the rollout
  ansible.builtin.group_by:
    key: __gpulab_removing
  changed_when: false

- name: Await a batch
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'awaits-batch') }}"
