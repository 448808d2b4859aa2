---
- name: Build
  ansible.builtin.include_role:
    name: gpulab.stack.tensorflow_build
    tasks_from: apply

- name: Count the wheels as built
  ansible.builtin.set_fact:
    __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'built') }}"

- name: Carry the plan out, or await a batch
  ansible.builtin.import_tasks: carry_out.yml
