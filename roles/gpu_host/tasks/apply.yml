---
# For the framework's role that __gpu_host_for names, or else for all of gpu_host_frameworks.
- name: Build the environments, and hand the result on
  block:
    - name: Build each environment beside the one in use, verify it, and switch to it
      gpulab.stack._environments:
        role: "{{ __gpu_host_for | default('site') }}"
      register: __gpu_host_frameworks_result
  always:
    - name: Set each framework's result
      ansible.builtin.import_tasks: results.yml

- name: Stop if one did not pass
  ansible.builtin.fail:
    msg: "{{ __gpu_host_frameworks_result.problem }}"
  when: __gpu_host_frameworks_result.problem | length > 0

- name: Look after the scheduled check, and make an image builder ready to become an image
  gpulab.stack._later_checks:
    role: "{{ __gpu_host_for | default('site') }}"
