---
# No play may use any_errors_fatal, which would end the run before the report.
- name: Look at each host, and clear those whose drivers need nothing
  hosts: "{{ lookup('gpulab.stack._targets', unnamed_limit=0) }}"
  gather_facts: false
  any_errors_fatal: false
  tasks:
    - name: Keep failures for the report
      vars:
        __gpulab_keeps_failures: true
      block:
        - name: Begin
          ansible.builtin.import_tasks: tasks/begin.yml
          vars:
            __gpulab_playbook: uninstall

        - name: Check the settings and detect the host
          ansible.builtin.import_role:
            name: gpulab.stack.gpu_host
            tasks_from: prepare
            rolespec_validate: false # Its first task checks more.

        - name: List what is ours, and stop at jobs and at people's own work
          gpulab.stack._uninstall:
            step: look
          register: __gpu_host_removal_result

        - name: Remove it, or await a batch
          ansible.builtin.include_tasks: "tasks/{{ 'await_removal' if __gpu_host_removal_result.drivers else 'finish_removal' }}.yml"
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/failed.yml

- name: Clear the other hosts, batch by batch
  hosts: "{{ query('gpulab.stack._targets', within='__gpulab_removing') }}"
  gather_facts: false
  any_errors_fatal: false
  strategy: linear # A batch starts when the one before it has ended.
  serial: "{{ query('gpulab.stack._rollout', 'batch_sizes') | first }}"
  tasks:
    - name: Take the batch through the removal
      ansible.builtin.import_tasks: tasks/batch.yml
      vars:
        __gpulab_batch_tasks: remove_with_drivers.yml

- name: Report on each host
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  any_errors_fatal: false
  strategy: linear # The report waits for every host.
  tasks:
    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
