---
- name: Plan each host, and finish those whose driver stays as it is
  hosts: "{{ lookup('gpulab.stack._targets', gpu_host_targets | default('all')) }}"
  gather_facts: false
  any_errors_fatal: false # It would take the report along.
  tasks:
    - name: Keep failures for the report
      block:
        - name: Begin
          ansible.builtin.import_tasks: tasks/begin.yml

        - name: Detect and plan
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            rolespec_validate: false # Its first task checks more.

        - name: Look at NVIDIA's driver
          ansible.builtin.import_role:
            name: gpulab.stack.nvidia_driver
            tasks_from: look

        - name: Look at AMD's driver
          ansible.builtin.include_role:
            name: gpulab.stack.rocm_driver
            tasks_from: look
          when: gpu_host_result.plan.internal.rocm is not none

        - name: Look at Docker
          ansible.builtin.include_role:
            name: gpulab.stack.gpu_containers
            tasks_from: look
          when: gpu_host_result.plan.internal.gpu_containers is not none

        - name: Look at the scheduled check
          ansible.builtin.import_role:
            name: gpulab.stack.tensorflow
            tasks_from: look

        - name: Go on
          ansible.builtin.include_tasks: "tasks/{{ lookup('gpulab.stack._rollout', 'after_planning') }}"
      rescue:
        - name: Record the failure
          ansible.builtin.set_fact:
            __gpulab_failure: "{{ ansible_failed_result }}"

- name: Build the wheels that were asked for, and go on with the hosts that waited for them
  hosts: >-
    {{ [lookup('gpulab.stack._targets', gpu_host_targets | default('all')), '&__gpulab_building']
       if '__gpulab_building' in groups else '!all' }}
  gather_facts: false
  any_errors_fatal: false
  strategy: linear # One build serves them all.
  tasks:
    - name: Keep failures for the report
      block:
        - name: Build
          ansible.builtin.include_role:
            name: gpulab.stack.tensorflow_build
            tasks_from: apply
          when: __gpulab_builds # The group keeps the hosts of an earlier playbook in this run.

        - name: Go on
          ansible.builtin.include_tasks: "tasks/{{ lookup('gpulab.stack._rollout', 'after_building') }}"
          when: __gpulab_builds
      rescue:
        - name: Record the failure
          ansible.builtin.set_fact:
            __gpulab_failure: "{{ ansible_failed_result }}"

- name: Change drivers, batch by batch
  # The targets give the order: the group's own is that in which its hosts happened to answer.
  hosts: >-
    {{ [lookup('gpulab.stack._targets', gpu_host_targets | default('all')), '&__gpulab_rolling']
       if '__gpulab_rolling' in groups else '!all' }}
  gather_facts: false
  any_errors_fatal: false
  strategy: linear # A batch starts when the one before it has ended.
  serial: "{{ query('gpulab.stack._batches', gpu_host_batch | default(none)) }}"
  tasks:
    - name: Find the hosts that an earlier batch left unsound # noqa: run-once[task] (the strategy is linear)
      ansible.builtin.set_fact:
        __gpulab_casualties: "{{ lookup('gpulab.stack._rollout', 'casualties') }}"
      run_once: true

    - name: Keep failures for the report
      when: __gpulab_rolls # The group keeps the hosts of an earlier playbook in this run.
      block:
        - name: Stop after a failed batch
          ansible.builtin.fail:
            msg: "Not changed: the rollout stopped after {{ __gpulab_casualties }} failed."
          when: __gpulab_casualties | length > 0

        - name: Count the host as unsound until it is verified
          ansible.builtin.set_fact:
            __gpulab_unsound: true

        - name: Carry the plan out
          ansible.builtin.include_tasks: tasks/stack.yml

        - name: Count the host as sound
          ansible.builtin.set_fact:
            __gpulab_unsound: false
            __gpulab_rolls: false
      rescue:
        - name: Record the failure
          ansible.builtin.set_fact:
            __gpulab_failure: "{{ ansible_failed_result }}"
            __gpulab_rolls: false
            __gpulab_unsound: "{{ lookup('gpulab.stack._rollout', 'left_unsound') }}"

- name: Report on each host
  hosts: "{{ lookup('gpulab.stack._targets', gpu_host_targets | default('all')) }}"
  gather_facts: false
  any_errors_fatal: false
  strategy: linear # The report waits for every host.
  tasks:
    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
      vars:
        __gpulab_playbook: site
