---
# For either vendor's role, which __gpu_host_driver names.
- name: End the disruption
  when: __gpu_host_driver_progress.resumes
  block:
    - name: Run gpu_host_after_disruption
      ansible.builtin.include_tasks: "{{ __gpu_host_driver_progress.after_hook }}"
      when: __gpu_host_driver_progress.after_hook | length > 0

    - name: Resume the host in Slurm, and note that it is back in service
      gpulab.stack._driver:
        role: "{{ __gpu_host_driver }}"
        step: resumed
