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
minor_changes:
  - gpu_facts - the new fact ``installed_by_us`` lists the drivers and the ROCm that this collection installed.
