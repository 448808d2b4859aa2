---
breaking_changes:
  - >-
    Verification - With several GPUs, the ``compute`` rung also copies between the cards and does an all-reduce, and the
    next ``site`` verifies such hosts again. A host whose IOMMU, ACS or NCCL corrupts or hangs that traffic now fails.
    Apply the cure that the message names, such as booting with ``iommu=pt``.
  - >-
    Verification - The doctor and the scheduled check now fail on uncorrected ECC errors, failed row remapping, and
    NVLinks that are down on an SXM board. To keep such a host in service while the card awaits repair, put the card's
    address in ``gpu_host_exclude_gpus`` and run ``site``.
  - >-
    Verification - The doctor now also examines the PyTorch and JAX environments that it finds, so a broken one fails a
    host that used to pass. Apply its fix, or name the environments to examine in ``gpu_host_doctor_interpreters``.
  - >-
    Verification - A host keeps the scheduled check that 1.0.0 installed for as long as ``tensorflow_check_schedule`` is
    unset. If you gave that variable only once, with ``-e``, give it again to get the new check and its fixes.
  - >-
    Runner images - ``bake`` refuses an inventory of several hosts unless they are named. To bake several builders at
    once, give ``--limit`` or ``-e gpu_host_targets=all``. It also refuses a host whose GPUs have been verified, since
    that is a server in use; take a builder with no GPU.
  - >-
    Runner images - A newly baked image holds back GitHub's and GitLab's runner units until it is verified, even if no
    setting names them. Install the runner before you bake. To hold back only the units in ``tensorflow_runner_units``,
    set ``gpu_host_runner_units: []``.
  - >-
    Runner images - A newly baked image fails its check at boot on a machine with too few GPUs. A model that
    ``gpu_host_gpus`` lists twice, as in ``[T4, T4]``, asks for two. Set ``gpu_host_image_gpu_count`` to ask for another
    number.
  - >-
    Runner images - ``bake`` fails if the installed framework, cuDNN, cuBLAS or NCCL has no code that the named cards
    and the image's driver can run. Choose another release or driver, or take the card out of ``gpu_host_gpus``.
  - >-
    Runner images - ``bake`` refuses a builder on which DKMS signs with a key that you supplied, where 1.0.0 deleted
    that key. Move the key that the message names off the builder.
  - >-
    Runner images - On a newly baked image, a check that failed at boot is not repeated when a runner starts, so a card
    that fails only sometimes cannot pass on a second try. After a repair, reboot or delete
    ``/run/gpulab-verify.unpassed``.
  - >-
    Runner images - ``examples/ci/gpu.yml`` now requires a lock, and powers off a machine that fails its check. If you
    pass that file to ``bake``, run ``lock`` first, and remove ``gpu_host_image_on_failure`` to keep such machines up.
minor_changes:
  - >-
    Verification - Inside a Slurm job and on MIG, verification tests the cards or instances that its process was
    granted, and warns of those that it did not test.
  - >-
    Verification - The doctor and the scheduled check also warn of pending row remapping and page retirement. The check
    has the new metrics ``gpulab_card_fault``, ``gpulab_card_uncorrected_errors``, ``gpulab_card_nvlinks_up``,
    ``gpulab_broken_imports`` and ``gpulab_verification_partial``.
  - >-
    Doctor - The doctor reads the GPU code and the CUDA release from an environment's installed files, and so names the
    driver that the build needs on a card. It no longer takes your own build for the published one.
  - >-
    Doctor - The new findings include ``uvm-stale`` for CUDA's error 999 after a suspend, ``ptxas-miscompiles`` for a
    ptxas that can give wrong numbers on Hopper, ``several-cuda-majors`` for NVIDIA's wheels that overwrite each other,
    ``files-changed`` for an environment whose files were edited or deleted, and those for vGPU guests. Where NVIDIA's
    driver finds no card, the doctor quotes the kernel's log.
  - >-
    Runner images - ``nvidia_driver_secure_boot`` gives an image Ubuntu's signed modules, and an image may have only a
    driver and Docker. ``gpu_host_image_wait`` says how long the check at boot waits for the driver. Runner units may be
    patterns, and one that matches nothing is named.
  - >-
    Runner images - The examples for CI pin their tools. One starts an ephemeral GitHub runner with
    cloud-init.
bugfixes:
  - >-
    Verification - On a host with a driver and no environment, the scheduled check always failed. It now checks the
    cards and the driver.
  - >-
    Runner images - ``bake`` refuses a builder with a GPU before it installs the driver, and not afterwards. For an
    image with no environment, ``lock`` writes the empty lock that ``gpu_host_lock`` demands.
  - >-
    Verification - Verification and the doctor turn TF32 off on every release and image. With NVIDIA's builds of
    TensorFlow 1.15 they could blame a healthy card for rounding.
  - >-
    Verification - A failure shows the innermost error, such as the missing module behind "Keras cannot be imported".
    Where a device cgroup denies a card, the message no longer advises opening the device nodes to everyone.
  - >-
    Verification - An entry-level card with under 8 multiprocessors, such as a T400 beside a T1000, passes ``listing``
    and is offered to jobs. A host with entry-level cards of several models gets one new generation for that.
  - >-
    Verification - ``gpu_host_accept_gpus`` also forgets a lost card on a host for which no environment is listed.
  - >-
    Verification - The scheduled check neither overwrites nor deletes a ``.prom`` file that holds other metrics.
  - >-
    Doctor - The doctor and the benchmark no longer overlook a GB10 (DGX Spark) or another of NVIDIA's integrated GPUs,
    and do not judge the PCIe link of a GPU that has none.
  - >-
    Doctor - An environment in a folder whose name is not UTF-8 no longer stops ``doctor``, ``benchmark`` and
    ``record``.
  - >-
    Doctor - When the doctor says which release ``site`` would build, it takes your ``gpu_host_catalog`` into account.
    It also gives the right paths for an environment that has ROCm in AMD's wheels.
  - >-
    Benchmark - While the benchmark times several cards together, NCCL listens only on the loopback interface.
  - >-
    Runner images - ``bake`` keeps other people's files in the root folder, and ``--check --diff`` lists what it would
    delete.
