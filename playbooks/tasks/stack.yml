---
# Even a skipped task takes time, so a host whose system needs nothing skips them all at once.
- name: Change the system
  ansible.builtin.include_tasks: system.yml
  when: lookup('gpulab.stack._rollout', 'has_system_work')

- name: Build and verify the environments
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: apply

- name: Put the host back into service, and set up shells
  ansible.builtin.include_tasks: afterwards.yml
  when: lookup('gpulab.stack._rollout', 'resumes') or gpu_host_result.plan.internal.conda_env.shell_init | default(none) is not none
