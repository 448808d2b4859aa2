---
- name: Set each framework's result # noqa: var-naming (Ansible can register only under a fixed name)
  ansible.builtin.set_fact:
    "{{ __gpu_host_framework }}_result": "{{ __gpu_host_frameworks_result.by_framework[__gpu_host_framework] | default(__gpu_host_frameworks_result) }}"
  # A task that fails outright has no parts, and its failure is then the result of the role that ran it.
  loop: "{{ __gpu_host_frameworks_result.by_framework | default([__gpu_host_for] if __gpu_host_for is defined else []) | list }}"
  loop_control:
    loop_var: __gpu_host_framework
