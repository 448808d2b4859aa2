---
- name: Write the lock for these hosts
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  any_errors_fatal: false # It would end the run before the report.
  strategy: linear # The report waits for every host.
  tasks:
    - name: Plan, resolve and write, and report
      ansible.builtin.import_tasks: tasks/role_and_report.yml
      vars:
        __gpulab_playbook: lock
        __gpulab_tasks_from: lock
        __gpu_host_makes: lock
