---
# One batch of a rollout, whose hosts run the file __gpulab_batch_tasks.
- name: Find the hosts that an earlier batch left unsound # noqa: run-once[task] (the strategy is linear)
  ansible.builtin.set_fact:
    __gpulab_unsound_hosts: "{{ lookup('gpulab.stack._rollout', 'unsound_hosts') }}"
  run_once: true

- name: Keep failures for the report
  vars:
    __gpulab_keeps_failures: true
  when: __gpu_host_rollout.stage in ['awaits-batch', 'unsound'] # The group keeps an earlier playbook's hosts too.
  block:
    - name: Require that the earlier batches succeeded
      gpulab.stack._require:
        problem: "{{ __gpulab_unsound_hosts and 'Not changed: the rollout stopped after ' ~ __gpulab_unsound_hosts ~ ' failed.' }}"

    - name: Count the host as unsound until it is done
      ansible.builtin.set_fact:
        __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'unsound') }}"

    - name: Change the host
      ansible.builtin.include_tasks: "{{ __gpulab_batch_tasks }}"

    - name: Count the host as sound
      ansible.builtin.set_fact:
        __gpu_host_rollout: "{{ lookup('gpulab.stack._rollout', 'at', 'sound') }}"
  rescue:
    - name: Record the failure
      ansible.builtin.import_tasks: failed.yml
