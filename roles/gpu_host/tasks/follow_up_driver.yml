---
- name: Detect the host again
  ansible.builtin.import_tasks: detect.yml
  when: __gpu_host_driver_progress.work == 'change'

- name: Stop unless the driver is as planned
  when: __gpu_host_driver_problem | length > 0
  block:
    - name: Put a host that was left as it was back into service
      ansible.builtin.include_tasks: resume.yml

    - name: Stop
      gpulab.stack.__require:
        problem: "{{ __gpu_host_driver_problem }}"
