---
breaking_changes:
  - nvidia_driver, rocm_driver - a driver that someone else installed is no longer held when it only needs loading or
    building. The next run releases the holds and pins that 1.0.0 put on a driver whose module package it did not
    install, so that driver gets the distribution's updates again. To keep such a driver held, run once with
    ``nvidia_driver_update=true`` or ``rocm_driver_update=true``. With ``auto`` that run may also move to a newer
    branch, so name the branch in ``nvidia_driver_branch``, or the release in ``rocm_driver_version``, to stay on it.
  - nvidia_driver - with Ubuntu's signed modules, apt now keeps back a kernel that has no module for the held driver,
    where it used to boot without a GPU. When ``apt update`` or the role says so, run with
    ``nvidia_driver_update=true`` and ``gpu_host_reboot=true`` to update both.
  - nvidia_driver, rocm_driver - installing or updating a driver brings the host's next kernel along where signed
    modules, or headers for future kernels, cannot be had without it. To prevent that, hold the kernel's metapackage,
    for example with ``apt-mark hold linux-image-generic``.
bugfixes:
  - Installing NVIDIA's ``cuda-keyring``, or any other entry for a repository that a role had added, no longer stops
    apt with "Conflicting values set for option Signed-By". The next run of a driver role or of ``site`` mends hosts
    that 1.0.0 set up, also when they are busy, keep their driver, or apt has stopped already.
  - Components such as ``restricted`` and ``non-free`` are added only to the distribution's own archive, and no longer
    to PPAs. The entries that 1.0.0 added for PPAs are removed. An entry whose address holds a password is readable
    only by root.
  - nvidia_driver - Ubuntu's ``nvidia-driver-NNN`` packages are no longer taken for NVIDIA's. An update or another
    branch comes from the source that the host has, also under Secure Boot.
  - nvidia_driver, rocm_driver - a file that two packages hold is found before the driver is unloaded. If it only moves
    between packages of the change, the change goes ahead.
  - nvidia_driver - under Secure Boot, Ubuntu hosts with ``linux-image-virtual`` get signed modules for future kernels.
    A host whose kernel is older than the driver's release gets signed modules and a reboot, in place of DKMS and a
    key to enrol.
  - nvidia_driver, rocm_driver - Enterprise Linux hosts that are not on the newest kernel are no longer refused.
  - nvidia_driver - a driver that the role installed gets the missing package that brings each new kernel's signed module
    or headers, when the host is idle and that needs no new kernel.
  - nvidia_driver - a driver that someone installed in the place of ours is no longer replaced or held.
  - nvidia_driver - a host with a display manager gets the driver's X and OpenGL packages.
  - A file that the collection did not make is never overwritten or removed by the roles' record of files. If someone
    edited one of the collection's own files, or a CDI file must be renewed, a copy is kept in
    ``/var/lib/gpulab/edited``.
  - A module signing key whose certificate is missing is no longer overwritten, and an rpm key that still signs
    installed packages is no longer removed.
