---
- name: Check the settings and detect the host
  ansible.builtin.import_tasks: prepare.yml

- name: Gather the evidence and judge it
  gpulab.stack._doctor:
  register: gpu_host_doctor_result
