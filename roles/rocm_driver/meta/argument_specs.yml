---
# Generated from plugins/plugin_utils/_settings/rocm_driver.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Install, change or remove amdgpu and ROCm, and give users access
    description: It needs root, and sets C(rocm_driver_result) and C(rocm_driver_libraries_result). The C(gpu_host) role has
      the variables for reboots, waiting and mirrors.
    options:
      rocm_driver_state:
        description:
          - V(present), or V(absent) to remove the named releases, or all that this role installed if none is named. A release
            that a process has loaded is never removed.
        type: raw
        default: present
      rocm_driver_version:
        description:
          - The default release, such as V("6.4") or V("7.2.4"). V(auto) L(chooses,docs/explanation/planning.md#what-auto-chooses)
            the one that allows the best framework releases, but it keeps a ROCm that someone else installed.
        type: raw
        default: auto
      rocm_driver_extra_versions:
        description:
          - Further releases beside the default. Leaving one out never removes it.
        type: list
        elements: raw
      rocm_driver_libraries:
        description:
          - Whether ROCm's libraries are installed on the host. V(auto) is yes, unless C(site) puts it inside each environment,
            or L(an older installation in /opt/rocm-VERSION is in the way,docs/reference/amd.md#rocm).
          - One of V(auto), V(true) or V(false).
        type: raw
        default: auto
      rocm_driver_sdk:
        description:
          - Also install the compilers and headers.
          - A boolean.
        type: raw
        default: false
      rocm_driver_opencl:
        description:
          - Also install OpenCL.
          - A boolean.
        type: raw
        default: false
      rocm_driver_dkms:
        description:
          - V(true) installs AMD's own amdgpu, V(false) never installs or changes it, and V(auto) takes the kernel's where
            that is enough. One that is installed stays until O(rocm_driver_state=absent).
        type: raw
        default: auto
      rocm_driver_update:
        description:
          - Take over a DKMS driver that someone else installed, and change it to the version that goes with the ROCm release.
            It also lets V(auto) choose a newer ROCm than one that someone else installed.
          - A boolean.
        type: raw
        default: false
      rocm_driver_kernel:
        description:
          - Build for this kernel in place of the host's, and do not load the driver. Use it when you build an image.
        type: str
      rocm_driver_access:
        description:
          - L(Who may open the cards,docs/reference/amd.md#access), V(everyone) or V(users). V(auto) is the named users if
            there are any, and otherwise everyone, unless the host has a udev rule that restricts them.
        type: raw
        default: auto
      rocm_driver_users:
        description:
          - Users to put into C(video), C(render) and the device nodes' own groups. A user whom you take off the list stays
            in the groups.
        type: list
        elements: raw
      rocm_driver_services:
        description:
          - Services that keep a GPU open and may be stopped around a change of driver.
        type: list
        elements: raw
      rocm_driver_remove_conflicts:
        description:
          - Disable unsigned entries for AMD's repositories, and override package holds and packages that block the installation.
          - A boolean.
        type: raw
        default: false
