---
breaking_changes:
  - >-
    With ``auto``, a working NVIDIA driver, amdgpu or ROCm that someone else installed is no longer replaced to gain a
    newer TensorFlow. The host gets the best TensorFlow that runs on it, and the warning ``newer-driver`` or
    ``newer-rocm`` says what a newer one would allow. To have it replaced as before, run ``site`` once with
    ``-e nvidia_driver_update=true`` or ``-e rocm_driver_update=true``, or name a version in ``nvidia_driver_branch``,
    ``rocm_driver_version`` or ``tensorflow_version``. To keep it on a host that your lock has no fitting entry for,
    run ``gpulab.stack.lock`` again.
  - >-
    stack_plan - it now refuses what ``site`` refuses, where it used to promise a driver or ROCm that no role would
    install. To ask about a system that the roles do not serve, describe its driver too, as in
    ``host: {os: fedora 42, gpus: [T4], nvidia_driver: "580.95.05"}``. The warning ``unknown-os`` is gone.
  - >-
    ``gpu_host_user_scripts`` now defaults to ``auto``. The doctor and the benchmark still run users' shell files and
    activation scripts, but those can no longer change the user's home. On a host that cannot enforce this they are not
    run, and the report says so. Set ``gpu_host_user_scripts: true`` to run them unprotected, as before.
minor_changes:
  - gpu_facts - the new fact ``installed_by_us`` lists the drivers and the ROCm that this collection installed.
bugfixes:
  - A desktop on nouveau, or any other process that holds a card's DRM node, now makes the host busy.
  - >-
    A login screen no longer makes a host busy, so ``nvidia_driver_services: [gdm]`` frees it for a driver change. The
    display manager is not stopped while someone is logged in to a desktop.
  - >-
    ``nvidia-smi`` gets 30 seconds plus 15 for each card, so a server with many cards and no persistence mode is no
    longer reported as hung.
  - >-
    An environment in a folder whose name is not UTF-8 no longer stops ``doctor``, ``benchmark`` and ``record``. It is
    examined, and its name is shown escaped.
  - >-
    The manual's tasks for draining a Slurm node can now run twice, and leave alone a node that was drained for another
    reason. If you copied the earlier ones, copy them again.
