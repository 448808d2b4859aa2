---
release_summary: >-
  This release adds PyTorch and JAX beside TensorFlow, lets researchers add their own packages without root, and has
  playbooks that list and remove what is installed. It also closes several security holes on shared machines.
  Environments, locks and drivers from 1.0.0 keep working. To upgrade, read the breaking changes, each of which says
  what to do, and then run ``plan``, ``site`` and ``verify``. No framework has been run on a real GPU yet;
  ``docs/support.md`` says what has been tested.
major_changes:
  - >-
    Frameworks - The new roles ``pytorch`` and ``jax`` plan, build and verify environments as ``tensorflow`` does, for
    PyTorch from 1.7 and JAX from 0.4.23, on CUDA, ROCm or the CPU. The playbooks run the roles that
    ``gpu_host_frameworks`` lists, by default ``[tensorflow]``, and choose one driver for all of them. Locks, bundles,
    the doctor and the benchmark cover all three.
  - >-
    Personal environments - With the command ``gpulab-personal``, any user makes an environment of their own on top of a
    shared one, without root. It has a Jupyter kernel, and a pip that cannot replace the framework or its GPU libraries.
    An environment from 1.0.0 gets the command in the first run if any environment in its root folder uses a GPU or sets
    variables, and otherwise with its next change.
  - >-
    Packages - The plan takes the newest release and Python with which your packages resolve, and refuses a conflict
    before anything changes. An environment can take conda packages (``tensorflow_conda_packages``), and its
    requirements file may be a pyproject.toml, an environment.yml or the output of ``conda list``. A new build goes into
    use only after your packages import and your ``tensorflow_test_command`` passes.
  - >-
    Status - The new playbook ``status`` lists each host's driver, toolkits and environments, with their generations,
    sizes, last verification and users' additions. It warns when an update of a held driver is waiting. It changes
    nothing, and needs the network only with ``gpu_host_outdated=true``, which lists outdated packages.
  - >-
    Upgrades - The state ``latest`` upgrades an environment, with the same verification and rollback as any change.
    ``gpu_host_same_versions`` gives all hosts of a run one release and one Python. ``plan`` says what ``site`` would
    change and which hosts it would disrupt, and ``site`` reports what it changed, package by package.
  - >-
    Uninstalling - The new playbook ``uninstall`` removes what the collection installed from the hosts that you name. It
    stops at running jobs and at people's own work, and leaves drivers unless ``gpu_host_uninstall_drivers`` is true.
    With ``--check`` it lists what would go.
  - >-
    Slurm - ``gpu_host_slurm: true`` drains a node for a change of driver, and resumes it once it is verified. With
    ``tensorflow_check_schedule``, the scheduled check also gives way to jobs, and
    ``/usr/local/lib/gpulab/slurm-health`` can be Slurm's ``HealthCheckProgram``. Your own task files for draining keep
    working; before you drop them, let a run resume the nodes that they drained.
  - >-
    Systems - NVIDIA's driver, system CUDA and the container runtime can now be installed on Amazon Linux 2023,
    Enterprise Linux 8, Oracle Linux 8 to 10, CentOS Stream 9 and 10, Linux Mint, LMDE, Zorin OS, elementary OS and KDE
    neon. A vGPU guest gets the GRID driver that you name in ``nvidia_driver_vgpu_installer``. These have been tested
    only with stand-in packages, or only planned.
  - >-
    Runner images - ``bake`` makes an image for the cards or the cloud instance types that you name, such as
    ``p5.48xlarge``, with the fabric manager where they need it. The check at boot counts the GPUs, waits for a slow
    driver, holds back GitHub's and GitLab's runners, and runs ``gpu_host_image_on_failure`` if it fails.
  - >-
    Terminal - The stdout callback ``gpulab.stack.progress`` shows what each host is doing, with progress bars on
    downloads and builds, and then the report. The quick start uses it, and ``-v`` gives Ansible's usual view.
  - >-
    Manual - The manual now has a tutorial, how-to pages, a reference and explanations, and ``examples/lab`` is a whole
    infrastructure repository to copy. Most pages have moved, so start at ``docs/README.md``.
