---
- name: Detect the host again
  ansible.builtin.import_tasks: detect.yml
  when: __gpu_host_driver_progress.work == 'change'

- name: After a problem, put a host that was left as it was back into service
  ansible.builtin.include_tasks: resume.yml
  when: __gpu_host_driver_problem | length > 0

- name: Require that the driver is as planned
  gpulab.stack._require:
    problem: "{{ __gpu_host_driver_problem }}"
