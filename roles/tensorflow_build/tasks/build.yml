---
- name: Fail only the hosts that wait for this build
  vars:
    __gpulab_keeps_failures: false # noqa: var-naming[no-role-prefix] (the rescue below needs the whole result)
  block:
    - name: Build the wheel, and keep it on the controller
      gpulab.stack._tensorflow_build:
        step: build
        job: "{{ __tensorflow_build_job }}"
      delegate_to: "{{ __tensorflow_build_job.builder }}"
      register: __tensorflow_build_done

    - name: Record the build
      ansible.builtin.set_fact:
        __tensorflow_build_outcomes: "{{ __tensorflow_build_outcomes + [__tensorflow_build_done] }}"
  rescue:
    - name: Record the failure
      ansible.builtin.set_fact:
        __tensorflow_build_outcomes: "{{ __tensorflow_build_outcomes + [ansible_failed_result] }}"
