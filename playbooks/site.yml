---
# plugins/plugin_utils/_rollout/host_state.py explains the stages that a host passes through.
# The playbook plan is this one in check mode, so every play must have that keyword.
# No play may use any_errors_fatal, which would end the run before the report.
- name: Plan each host, and finish those whose driver stays as it is
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __gpulab_only_plans is defined }}"
  any_errors_fatal: false
  tasks:
    - name: Keep failures for the report
      vars:
        __gpulab_keeps_failures: true
      block:
        - name: Begin
          ansible.builtin.import_tasks: tasks/begin.yml
          vars:
            __gpulab_playbook: "{{ 'plan' if __gpulab_only_plans is defined else 'site' }}"

        - name: Plan, and carry the plan out or await a build or a batch
          ansible.builtin.import_tasks: tasks/plan_and_carry_out.yml
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/failed.yml

- name: Go on with any hosts that wait for common versions or for a source build
  hosts: "{{ query('gpulab.stack._targets', within='__gpulab_waiting') }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __gpulab_only_plans is defined }}"
  any_errors_fatal: false
  strategy: linear # One choice and one build serve them all.
  tasks:
    - name: Keep failures for the report
      vars:
        __gpulab_keeps_failures: true
      block:
        - name: Agree on versions, and carry the plan out or await a build or a batch
          ansible.builtin.include_tasks: tasks/agree_and_carry_out.yml
          when: __gpu_host_rollout.stage == 'awaits-peers'

        - name: Build the wheels, and carry the plan out or await a batch
          ansible.builtin.include_tasks: tasks/build_and_carry_out.yml
          when: __gpu_host_rollout.stage == 'awaits-build' # The group keeps an earlier playbook's hosts too.
      rescue:
        - name: Record the failure
          ansible.builtin.import_tasks: tasks/failed.yml

- name: Change the driver on any hosts that need it, batch by batch
  hosts: "{{ query('gpulab.stack._targets', within='__gpulab_rolling') }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __gpulab_only_plans is defined }}"
  any_errors_fatal: false
  strategy: linear # A batch starts when the one before it has ended.
  serial: "{{ query('gpulab.stack._rollout', 'batch_sizes') | first }}"
  tasks:
    - name: Take the batch through the change
      ansible.builtin.import_tasks: tasks/batch.yml
      vars:
        __gpulab_batch_tasks: carry_out.yml

- name: Report on each host
  hosts: "{{ lookup('gpulab.stack._targets') }}"
  gather_facts: false
  check_mode: "{{ ansible_check_mode or __gpulab_only_plans is defined }}"
  any_errors_fatal: false
  strategy: linear # The report waits for every host.
  tasks:
    - name: Report
      ansible.builtin.import_tasks: tasks/report.yml
