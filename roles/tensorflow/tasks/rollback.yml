---
- name: Check the settings and detect the host
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: prepare

- name: Ask for the last change that reached this host
  gpulab.stack._rollback:
    step: look
    root: "{{ conda_env_root | default(none) }}"
    name: "{{ tensorflow_rollback_name }}"
  register: __tensorflow_last_change

- name: Choose the hosts that took the latest of those changes # noqa: run-once[task] (it needs the linear strategy)
  gpulab.stack._rollback:
    step: choose
  run_once: true
  register: __tensorflow_chosen

- name: Verify the earlier generation, and switch to it
  gpulab.stack._rollback:
    step: go
    hosts: "{{ __tensorflow_chosen.hosts }}"
    root: "{{ conda_env_root | default(none) }}"
    name: "{{ tensorflow_rollback_name }}"
    generation: "{{ tensorflow_rollback_generation }}"
    rung: "{{ tensorflow_verify }}"
    user: "{{ tensorflow_verify_user }}"
    rocm_users: "{{ rocm_driver_users | default(none) }}"
  register: tensorflow_result

- name: Stop if it did not pass
  ansible.builtin.fail:
    msg: "{{ tensorflow_result.problem }}"
  when: tensorflow_result.problem | length > 0
