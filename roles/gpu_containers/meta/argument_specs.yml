---
# Generated from plugins/plugin_utils/_settings/gpu_containers.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Give Docker the host's GPUs
    description: It needs root, never changes the driver, and sets C(gpu_containers_result).
    options:
      gpu_containers_state:
        description:
          - Unset or V(present) installs. V(absent) removes NVIDIA's runtime and toolkit where this role added them; Docker
            stays.
        type: str
      gpu_containers_install_docker:
        description:
          - Install the distribution's Docker where there is none. Enterprise Linux has none, so bring your own there.
          - A boolean.
        type: raw
        default: false
      gpu_containers_restart:
        description:
          - Consent to stop running containers, or to cut them off from their GPUs.
          - A boolean.
        type: raw
        default: false
      gpu_containers_remove_conflicts:
        description:
          - Disable other repositories that conflict with the role's own, and override package holds that block the installation.
          - A boolean.
        type: raw
        default: false
