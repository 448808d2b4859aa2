---
- name: Write a scrubbed record of each host, for a bug report
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  any_errors_fatal: false # One host that cannot be reached must not cost the others' records.
  tasks:
    - name: Keep the plan, or what stopped it
      block:
        - name: Detect the host, whatever is wrong with the settings
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            tasks_from: detect

        - name: Plan
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            rolespec_validate: false

        - name: Keep the plan
          ansible.builtin.set_fact:
            __gpulab_planned: "{{ gpu_host_result }}"
      rescue:
        - name: Keep what stopped the plan
          ansible.builtin.set_fact:
            __gpulab_planned: "{{ ansible_failed_result }}"

    - name: Keep the verification, or what stopped it
      check_mode: true # It computes all the same, and leaves the host's own records as they are.
      block:
        - name: Forget an earlier verification in this run
          ansible.builtin.set_fact:
            __gpu_host_frameworks_result: {}

        - name: Verify the environments
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            tasks_from: verify
            rolespec_validate: false

        - name: Keep the verification
          ansible.builtin.set_fact:
            __gpulab_verified: "{{ __gpu_host_frameworks_result }}"
      rescue:
        - name: Keep what stopped the verification
          ansible.builtin.set_fact:
            __gpulab_verified: "{{ ansible_failed_result | combine(__gpu_host_frameworks_result) }}"

    - name: Examine the host and write its record
      gpulab.stack._record:
