---
# lock and site, from a YAML inventory, on a mixed fleet over SSH: no GPU, and two NVIDIA stand-ins.
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_EPHEMERAL_DIRECTORY}/hosts.json
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
scenario:
  test_sequence: [destroy, create, prepare, converge, idempotence, verify, destroy]
