---
- name: Find the builds that the hosts lack
  gpulab.stack._tensorflow_build_jobs:
    step: find
  register: __tensorflow_build_jobs

- name: Begin with no outcome
  ansible.builtin.set_fact:
    __tensorflow_build_outcomes: []

- name: Run each build, on behalf of all hosts
  ansible.builtin.include_tasks: build.yml
  loop: "{{ range(__tensorflow_build_jobs.jobs | length) | list }}"
  loop_control:
    loop_var: __tensorflow_build_index
  vars:
    __tensorflow_build_job: "{{ __tensorflow_build_jobs.jobs[__tensorflow_build_index] }}"

- name: Take note of the builds, and stop a host whose wheel was not built
  gpulab.stack._tensorflow_build_jobs:
    step: conclude
  register: tensorflow_build_result
