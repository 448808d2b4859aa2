---
- name: Send the wheels that no index has
  ansible.builtin.include_tasks: own_wheels.yml
  when: gpu_host_result.plan.internal.wheels != 'published'

- name: Build each environment beside the one in use
  gpulab.stack.conda_env:
    name: "{{ __tensorflow_environment.name }}"
    state: staged
    root: "{{ conda_env_root | default(none) }}"
    shared_root: "{{ conda_env_shared_root | default(none) }}"
    mirrors: "{{ gpu_host_mirrors | default(none) }}"
    mirror_preset: "{{ gpu_host_mirror_preset | default(none) }}"
    packages: "{{ __tensorflow_environment.conda_packages }}"
    pip: "{{ __tensorflow_environment.requirements }}"
    constraints: "{{ __tensorflow_environment.constraints }}"
    variables: "{{ __tensorflow_environment.variables }}"
    jupyter_kernel: "{{ __tensorflow_environment.jupyter_kernel }}"
    internal: "{{ __tensorflow_environment.internal }}"
  # Over names, because Ansible prints the whole item of a task that fails.
  loop: "{{ gpu_host_result.plan.environments | map(attribute='name') | list }}"
  loop_control:
    loop_var: __tensorflow_name
    index_var: __tensorflow_index
  vars:
    __tensorflow_environment: "{{ gpu_host_result.plan.environments[__tensorflow_index] }}"
  register: __tensorflow_builds

- name: Verify what is new, or has new hardware under it
  gpulab.stack._tensorflow_verify:
    root: "{{ conda_env_root | default(none) }}"
    rung: "{{ tensorflow_verify }}"
    user: "{{ tensorflow_verify_user }}"
    rocm_users: "{{ rocm_driver_users | default(none) }}"
    plan: "{{ gpu_host_result.plan }}"
    builds: "{{ __tensorflow_builds.results | default([]) }}"
    prune: "{{ conda_env_prune | default(none) }}"
    modulefiles: "{{ conda_env_modulefiles | default(none) }}"
  register: tensorflow_result

- name: Switch to each environment that passed
  gpulab.stack.conda_env:
    name: "{{ __tensorflow_switch.name }}"
    root: "{{ conda_env_root | default(none) }}"
    keep: "{{ conda_env_keep | default(none) }}"
    prune: "{{ conda_env_prune | default(none) }}"
    modulefiles: "{{ conda_env_modulefiles | default(none) }}"
    generation: "{{ __tensorflow_switch.generation }}"
    jupyter_kernel: "{{ __tensorflow_switch.jupyter_kernel }}"
  loop: "{{ tensorflow_result.switches }}"
  loop_control:
    loop_var: __tensorflow_switch
    label: "{{ __tensorflow_switch.name }}"
  register: __tensorflow_switches

- name: Stop if one did not pass
  ansible.builtin.fail:
    msg: "{{ tensorflow_result.problem }}"
  when: tensorflow_result.problem | length > 0

- name: Remove the environments that are marked absent
  gpulab.stack.conda_env:
    name: "{{ __tensorflow_name }}"
    root: "{{ conda_env_root | default(none) }}"
    prune: "{{ conda_env_prune | default(none) }}"
    modulefiles: "{{ conda_env_modulefiles | default(none) }}"
    state: absent
  loop: "{{ gpu_host_result.plan.absent }}"
  loop_control:
    loop_var: __tensorflow_name
  register: __tensorflow_removals

- name: Schedule the check
  ansible.builtin.import_tasks: schedule.yml
  vars:
    __tensorflow_looks: false

- name: Seal an image
  ansible.builtin.import_tasks: seal.yml
  vars:
    __tensorflow_looks: false
