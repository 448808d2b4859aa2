---
- name: Set each framework's result # noqa: var-naming (Ansible can register only under a fixed name)
  ansible.builtin.set_fact:
    "{{ __gpu_host_framework }}_result": "{{ __gpu_host_frameworks_result.by_framework[__gpu_host_framework] }}"
  loop: "{{ __gpu_host_frameworks_result.by_framework | default({}) | list }}"
  loop_control:
    loop_var: __gpu_host_framework
