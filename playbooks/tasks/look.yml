---
- name: Look at NVIDIA's driver
  ansible.builtin.import_role:
    name: gpulab.stack.nvidia_driver
    tasks_from: look

# Even a skipped task takes time, so a host that needs neither skips both at once.
- name: Look at AMD's driver and at Docker
  ansible.builtin.include_tasks: look_further.yml
  when: gpu_host_result.plan.internal.rocm is not none or gpu_host_result.plan.internal.gpu_containers is not none

- name: Look at the scheduled check
  ansible.builtin.import_role:
    name: gpulab.stack.gpu_host
    tasks_from: look
