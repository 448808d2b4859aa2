---
# plugins/plugin_utils/_rollout/agenda.py says which task files these are.
- name: Choose this host's next steps
  ansible.builtin.include_role:
    name: gpulab.stack.{{ __gpulab_step.role }}
    tasks_from: "{{ __gpulab_step.file }}"
    rolespec_validate: false
  loop: "{{ lookup('gpulab.stack._rollout', 'agenda', __gpulab_phase) }}"
  loop_control:
    loop_var: __gpulab_step
    label: "{{ __gpulab_step.file }}"
