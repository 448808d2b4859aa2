---
breaking_changes:
  - >-
    Drivers - With ``auto``, a working NVIDIA driver, amdgpu or ROCm that someone else installed is no longer replaced
    to gain a newer TensorFlow. The host gets the best release that runs on it, with the warning ``newer-driver`` or
    ``newer-rocm``. To have it replaced, run ``site`` once with ``-e nvidia_driver_update=true`` or
    ``-e rocm_driver_update=true``, or name a version in ``nvidia_driver_branch``, ``rocm_driver_version`` or
    ``tensorflow_version``. If such a host is refused as ``lock-stale`` because its driver cannot run the locked
    release, run ``lock`` again.
  - >-
    Drivers - The next run releases the holds and pins that 1.0.0 put on a driver that someone else installed, so that
    driver gets the distribution's updates again. To keep it held, run once with ``-e nvidia_driver_update=true`` or
    ``-e rocm_driver_update=true``. That run may also move to a newer branch or release, unless you name yours in
    ``nvidia_driver_branch`` or ``rocm_driver_version``.
  - >-
    Drivers - With Ubuntu's signed modules, apt now keeps back a kernel that has no module for the held driver, where
    the host used to boot without a GPU. When ``apt update`` or the role says so, run ``site`` with
    ``-e nvidia_driver_update=true -e gpu_host_reboot=true`` to update both.
  - >-
    Drivers - Installing or updating a driver now also installs the host's next kernel, if signed modules or the headers
    of future kernels cannot be had without it. To prevent that, hold the kernel's metapackage, for example with
    ``apt-mark hold linux-image-generic``.
  - >-
    Drivers - A vGPU guest is now refused unless it has the GRID driver or you supply one. Release 1.0.0 gave it the
    ordinary driver, which cannot drive a vGPU. Set ``nvidia_driver_vgpu_installer`` to replace that driver. To install
    the GRID driver by hand instead, first run the role ``nvidia_driver`` with ``nvidia_driver_state: absent``.
  - >-
    Drivers - A system that you added to ``gpu_host_catalog`` with ``base`` or ``like`` now gets NVIDIA's packages for
    that base system. To keep the role away from its driver, set ``nvidia_driver_branch: keep``.
  - >-
    Drivers - A host's own udev rule that restricts AMD's GPUs is no longer overridden. Where 1.0.0 opened the GPUs to
    everyone despite such a rule, the next run closes them again, and ``rocm_driver_access: everyone`` is refused. Add
    the users who need them to ``rocm_driver_users``, or remove your rule.
minor_changes:
  - >-
    Drivers - On Pop!_OS, ``nvidia_driver`` leaves the driver to the distribution, and names the command that installs
    it.
  - >-
    Drivers - ``gpu_containers_install_docker`` also installs Amazon Linux's Docker.
  - >-
    Drivers - A bundle carries the driver for vGPU guests, and ``site`` and ``verify`` warn of a vGPU that has no
    licence.
  - >-
    Drivers - ROCm 7.0 to 7.2 also get ``hipsparselt`` and the ``rocprofiler-sdk`` packages, which newer TensorFlow
    wheels need. The next run adds them to a host that has such a release. A bundle from 1.0.0 installs without them,
    and verification says if its wheel needs them.
bugfixes:
  - >-
    Drivers - A host now also counts as busy while a process has a GPU only mapped into its memory, holds one after its
    first thread has ended, or holds a card's DRM node, as a desktop on nouveau does. Such a host was taken for idle,
    and ``gpu_host_reboot`` could reboot it under the job.
  - >-
    Drivers - A login screen no longer makes a host busy, so ``nvidia_driver_services: [gdm]`` frees it for a change of
    driver. The display manager is not stopped while someone is logged in to a desktop.
  - >-
    Drivers - If a power cut stopped dpkg while it unpacked a driver, a toolkit or ROCm, the next run could neither
    finish nor undo the change. It now finishes it, or with the state ``absent`` removes the packages.
  - >-
    Drivers - Installing NVIDIA's ``cuda-keyring``, or any second entry for a repository that a role had added, no
    longer stops apt with "Conflicting values set for option Signed-By". The next run of a driver role or of ``site``
    mends hosts that 1.0.0 set up, even if they are busy or apt has already stopped working.
  - >-
    Drivers - Components such as ``restricted`` and ``non-free`` are added only to the distribution's own archive, and
    the entries that 1.0.0 added for PPAs are removed. An entry whose address holds a password is readable only by root.
  - >-
    Drivers - Ubuntu's ``nvidia-driver-NNN`` packages are no longer taken for NVIDIA's. An update or another branch
    comes from the source that the host already has, also under Secure Boot.
  - >-
    Drivers - A file that two packages both contain is found before the driver is unloaded. If it only moves between the
    packages of the change, the change goes ahead.
  - >-
    Drivers - Under Secure Boot, Ubuntu hosts with ``linux-image-virtual`` get signed modules for future kernels. A host
    whose kernel is older than the driver's release gets signed modules and needs a reboot, where it used to get DKMS
    and a key to enrol.
  - >-
    Drivers - Enterprise Linux hosts that are not on the newest kernel are no longer refused.
  - >-
    Drivers - An NVIDIA driver that the role installed gets the packages that it lacked, in the first run that finds the
    host idle. These are the package that brings each new kernel's signed module or headers, and on a host with a
    display manager the X and OpenGL packages.
  - >-
    Drivers - A driver that someone installed in place of the collection's is no longer replaced or held.
  - >-
    Drivers - The roles no longer overwrite or remove a system file that they did not make. If someone has edited one of
    the collection's own files, or a CDI file must be renewed, a copy is kept in ``/var/lib/gpulab/edited``.
  - >-
    Drivers - A module signing key whose certificate is missing is no longer overwritten, and an rpm key that still
    signs installed packages is no longer removed.
  - >-
    Drivers - ``cuda_toolkit`` no longer overwrites or deletes a cuDNN or NCCL that someone copied over its own.
    Removing the default toolkit points ``/usr/local/cuda`` back to where it led before.
  - >-
    Drivers - ``nvidia-smi`` gets 30 seconds plus 15 for each card, so a server with many cards and no persistence mode
    is no longer reported as hung.
  - >-
    Drivers - In a container, ``nvidia_driver_kernel`` no longer makes ``rocm_driver`` change the permissions of the
    host's device nodes.
  - >-
    ROCm - Installs on ROCm 10.1 and later no longer fail for lack of ``librocm_smi64``, which AMD has removed. Those
    releases were the default for an MI300X, an RX 7900 XTX and an RX 9070.
  - >-
    ROCm - The libraries that an environment loads are now read from its wheel, since the fixed list lacked some, such
    as ``libhiprtc-builtins`` and ``libhipsparselt``. The next run mends environments from 1.0.0 without rebuilding
    them.
  - >-
    ROCm - XLA now finds its bitcode and its linker where ROCm is inside the environment. An inherited
    ``HIP_DEVICE_LIB_PATH`` or ``LLVM_PATH`` no longer leads it to another release.
  - >-
    ROCm - TensorFlow 2.2 on ROCm 3.5.1 now finds ``libhip_hcc.so``. Other old releases get the libraries of their own
    ROCm, also where another release is the host's default.
  - >-
    ROCm - A container environment keeps its image's ``ROCM_PATH`` if the image has no ``/opt/rocm``.
