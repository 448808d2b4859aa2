---
- name: Say why a host does not use its GPU
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  any_errors_fatal: false # It would end the run before the report.
  strategy: linear # The report waits for every host.
  tasks:
    - name: Examine the host, and report
      ansible.builtin.import_tasks: tasks/role_and_report.yml
      vars:
        __gpulab_playbook: doctor
        __gpulab_tasks_from: doctor
