---
# Generated from plugins/plugin_utils/_settings/nvidia_roles.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Install system CUDA toolkits side by side, with cuDNN and NCCL
    description: It needs root, never changes the driver, and sets C(cuda_toolkit_result).
    options:
      cuda_toolkit_state:
        description:
          - Unset or V(present) installs. V(absent) removes the named toolkits, or all that this role installed if none is
            named. A toolkit that a process has loaded is never removed.
        type: str
      cuda_toolkit_version:
        description:
          - The default toolkit, such as V("12.9"). Unset or V(auto), the host's current default if it fits, else that of
            the planned environments, else the newest that the cards and the driver can run.
        type: str
      cuda_toolkit_extra_versions:
        description:
          - Further toolkits beside the default. Leaving one out never removes it.
        type: list
        elements: raw
      cuda_toolkit_cudnn:
        description:
          - A version of cuDNN, or V(false) for none. V(auto) installs the newest that supports the toolkit and the cards,
            and later runs keep that version.
        type: raw
        default: auto
      cuda_toolkit_cudnn_archive:
        description:
          - NVIDIA's C(.tar.xz) of cuDNN on the controller, for the default toolkit.
        type: str
      cuda_toolkit_nccl:
        description:
          - A version of NCCL, or V(false) for none. V(auto) chooses as for cuDNN.
        type: raw
        default: auto
      cuda_toolkit_remove_conflicts:
        description:
          - Disable other repositories that conflict with the role's own, and override package holds and packages that block
            the installation.
          - A boolean.
        type: raw
        default: false
      cuda_toolkit_verify:
        description:
          - V(compute) runs the compiled kernel on each card, and V(compile) does not use the cards. Unset, V(compute), unless
            C(tensorflow_verify), or that of the first listed framework, is set to a lower level.
        type: str
