---
- name: Remove all but the drivers
  gpulab.stack._uninstall:
    step: remove
  register: __gpu_host_removal_result

- name: Remove each driver that is to go, and verify one that stays
  ansible.builtin.include_tasks: remove_driver.yml
  loop: "{{ __gpu_host_removal_result.drivers | list }}"
  loop_control:
    loop_var: __gpu_host_driver

- name: Finish
  ansible.builtin.import_tasks: finish_removal.yml
