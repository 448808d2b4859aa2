---
# Outside the checkout, where no other scenario finds it.
gpu_host_lock: "{{ lookup('ansible.builtin.env', 'MOLECULE_EPHEMERAL_DIRECTORY') }}/fleet.lock"
