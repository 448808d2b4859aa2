---
# The phase `system` of the playbook site, for a host that had to be looked at first.
- name: Choose this host's next steps
  ansible.builtin.include_role:
    name: gpulab.stack.{{ __gpu_host_step.role }}
    tasks_from: "{{ __gpu_host_step.file }}"
    rolespec_validate: false
  loop: "{{ lookup('gpulab.stack._rollout', 'agenda', 'system') }}"
  loop_control:
    loop_var: __gpu_host_step
    label: "{{ __gpu_host_step.file }}"
