---
- name: Gather all that these hosts need
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  any_errors_fatal: false # It would end the run before the report.
  strategy: linear # The report waits for every host.
  tasks:
    - name: Keep failures for the report
      vars:
        __gpulab_keeps_failures: true
      block:
        - name: Begin
          ansible.builtin.import_tasks: tasks/begin.yml
          vars:
            __gpulab_playbook: bundle

        - name: Plan, and resolve what no lock has
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            tasks_from: lock
          vars:
            __gpu_host_makes: bundle

        - name: Gather
          ansible.builtin.import_tasks: tasks/phase.yml
          vars:
            __gpulab_phase: bundle
          when: not ansible_check_mode
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/failed.yml

    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
