---
# Generated from plugins/plugin_utils/_settings/nvidia_roles.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Install, change or remove NVIDIA's driver without disturbing a busy host
    description: It needs root, and sets C(nvidia_driver_result). The C(gpu_host) role has the variables for reboots, waiting
      and mirrors.
    options:
      nvidia_driver_state:
        description:
          - V(present), or V(absent) to remove what this role installed.
        type: raw
        default: present
      nvidia_driver_branch:
        description:
          - A branch such as V(580), an exact release such as V(580.95.05), or V(keep) to change nothing. V(auto) keeps a
            driver that is L(good enough,docs/explanation/planning.md#what-auto-chooses).
        type: raw
        default: auto
      nvidia_driver_flavor:
        description:
          - The kernel module, one of V(auto), V(open) and V(proprietary).
        type: raw
        default: auto
      nvidia_driver_source:
        description:
          - Whose driver packages to install, one of V(auto), V(nvidia) and V(distribution).
        type: raw
        default: auto
      nvidia_driver_secure_boot:
        description:
          - Install only Ubuntu's signed modules, for example in an L(image,docs/how-to/build-a-runner-image.md#secure-boot)
            that is built without Secure Boot and will boot with it. A host that has Secure Boot prefers them anyway.
          - A boolean.
        type: raw
        default: false
      nvidia_driver_vgpu_installer:
        description:
          - The GRID driver for hosts with a L(vGPU,docs/reference/nvidia.md#vgpu-guests), as a path on the controller or
            a web address. It is NVIDIA's or a cloud's C(.run), C(.deb), C(.rpm) or C(.zip) file, under its published name.
            Other hosts ignore it.
        type: str
      nvidia_driver_vgpu_checksum:
        description:
          - The SHA-256 of that file. A web address needs it.
        type: str
      nvidia_driver_min_cuda:
        description:
          - The lowest CUDA version, such as V("12.8"), that the driver must support, as C(nvidia-smi) reports it.
        type: raw
        default: auto
      nvidia_driver_desktop:
        description:
          - Also install the parts that drive a screen. A host with a display manager always gets them, and a host that has
            them keeps them.
          - A boolean.
        type: raw
        default: false
      nvidia_driver_update:
        description:
          - Take the newest patch release of the branch, and take over a driver that someone else installed. Give it once,
            with C(-e). With the branch V(auto) it may also move to a newer branch, so name the branch to stay on it.
          - A boolean.
        type: raw
        default: false
      nvidia_driver_remove_conflicts:
        description:
          - Remove a runfile driver, disable other repositories that conflict with the role's own, and override package holds
            and packages that block the installation.
          - A boolean.
        type: raw
        default: false
      nvidia_driver_services:
        description:
          - Services that keep a GPU open and may be stopped around a change, such as V(gdm) or V(ollama).
        type: list
        elements: raw
      nvidia_driver_kernel:
        description:
          - Build for this kernel in place of the host's, and do not load the driver. Use it when you build an image.
        type: str
      nvidia_driver_verify:
        description:
          - V(compute) runs a kernel on each card, and V(driver) only lists the cards. Unset, V(compute), unless C(tensorflow_verify),
            or that of the first listed framework, is set to a lower level.
        type: str
      nvidia_driver_verify_user:
        description:
          - The user who runs the verification. Unset, the first listed framework's C(verify_user), or else C(nobody).
        type: str
