ancestor: null
releases:
  1.0.0:
    changes:
      known_issues:
      - Of the real driver packages only Debian's have been installed. ROCm has been
        installed only from stand-ins for AMD's servers.
      - TensorFlow has not run on a real GPU yet; detection and the driver's and the
        toolkit's proofs have.
      - 'ansible-core 2.16.20 prints a deprecation warning about its own validation
        task for any role with an argument spec. The playbooks avoid it. In your own,
        ``rolespec_validate: false`` on ``import_role`` or ``include_role`` does.'
      release_summary: The first release. It takes a Linux host or fleet to a TensorFlow
        that provably computes on its GPU, or says why it cannot. It needs ansible-core
        2.16 or later, and Python 3.8 or later on the hosts. ``docs/support.md`` says
        what each path was run against. Names that start with an underscore are private
        and may change in any release.
    fragments:
    - first-release.yml
    modules:
    - description: Manage a conda environment that works without activation
      name: conda_env
      namespace: ''
    - description: Detect GPUs, their driver, and all else that decides which TensorFlow
        works
      name: gpu_facts
      namespace: ''
    - description: Choose the driver, TensorFlow, Python and CUDA that work on a host
      name: stack_plan
      namespace: ''
    objects:
      playbook:
      - description: Make an image for CI runners that proves itself at boot.
        name: bake
        namespace: null
      - description: Time each GPU, and flag slow ones.
        name: benchmark
        namespace: null
      - description: Gather all that hosts with no internet need.
        name: bundle
        namespace: null
      - description: Name the cause of a broken host, with its fix.
        name: doctor
        namespace: null
      - description: Fix every package, so that all hosts get the same.
        name: lock
        namespace: null
      - description: Show what site would do.
        name: plan
        namespace: null
      - description: Write a scrubbed record of a host for a bug report.
        name: record
        namespace: null
      - description: Return to an earlier environment with no download.
        name: rollback
        namespace: null
      - description: Take hosts from a bare OS to a verified TensorFlow.
        name: site
        namespace: null
      - description: Prove again that each environment computes.
        name: verify
        namespace: null
      role:
      - description: A conda environment that works without activation.
        name: conda_env
        namespace: null
      - description: Install system CUDA toolkits side by side, with cuDNN and NCCL.
        name: cuda_toolkit
        namespace: null
      - description: Give Docker the host's GPUs.
        name: gpu_containers
        namespace: null
      - description: Detect a host's GPUs and plan its stack.
        name: gpu_host
        namespace: null
      - description: Install, change or remove NVIDIA's driver without disturbing
          a busy host.
        name: nvidia_driver
        namespace: null
      - description: Install, change or remove amdgpu and ROCm, and give users access.
        name: rocm_driver
        namespace: null
      - description: TensorFlow environments, verified before they are used.
        name: tensorflow
        namespace: null
      - description: Build a TensorFlow wheel from source, once for a fleet.
        name: tensorflow_build
        namespace: null
    release_date: '2026-12-27'
  2.0.0:
    changes:
      breaking_changes:
      - 'Drivers - A host''s own udev rule that restricts AMD''s GPUs is no longer
        overridden. Where 1.0.0 opened the GPUs to everyone despite such a rule, the
        next run closes them again, and ``rocm_driver_access: everyone`` is refused.
        Add the users who need them to ``rocm_driver_users``, or remove your rule.'
      - 'Drivers - A system that you added to ``gpu_host_catalog`` with ``base`` or
        ``like`` now gets NVIDIA''s packages for that base system. To keep the role
        away from its driver, set ``nvidia_driver_branch: keep``.'
      - 'Drivers - A vGPU guest is now refused unless it has the GRID driver or you
        supply one. Release 1.0.0 gave it the ordinary driver, which cannot drive
        a vGPU. Set ``nvidia_driver_vgpu_installer`` to replace that driver. To install
        the GRID driver by hand instead, first run the role ``nvidia_driver`` with
        ``nvidia_driver_state: absent``.'
      - Drivers - Installing or updating a driver now also installs the host's next
        kernel, if signed modules or the headers of future kernels cannot be had without
        it. To prevent that, hold the kernel's metapackage, for example with ``apt-mark
        hold linux-image-generic``.
      - Drivers - The next run releases the holds and pins that 1.0.0 put on a driver
        that someone else installed, so that driver gets the distribution's updates
        again. To keep it held, run once with ``-e nvidia_driver_update=true`` or
        ``-e rocm_driver_update=true``. That run may also move to a newer branch or
        release, unless you name yours in ``nvidia_driver_branch`` or ``rocm_driver_version``.
      - Drivers - With Ubuntu's signed modules, apt now keeps back a kernel that has
        no module for the held driver, where the host used to boot without a GPU.
        When ``apt update`` or the role says so, run ``site`` with ``-e nvidia_driver_update=true
        -e gpu_host_reboot=true`` to update both.
      - Drivers - With ``auto``, a working NVIDIA driver, amdgpu or ROCm that someone
        else installed is no longer replaced to gain a newer TensorFlow. The host
        gets the best release that runs on it, with the warning ``newer-driver`` or
        ``newer-rocm``. To have it replaced, run ``site`` once with ``-e nvidia_driver_update=true``
        or ``-e rocm_driver_update=true``, or name a version in ``nvidia_driver_branch``,
        ``rocm_driver_version`` or ``tensorflow_version``. If such a host is refused
        as ``lock-stale`` because its driver cannot run the locked release, run ``lock``
        again.
      - Environments - A ``conda_env_shared_root`` is now refused if it is mounted
        with ``nolock``, ``local_lock=flock`` or ``local_lock=all``, if its owner
        cannot write to it, or if a folder above it is closed to a squashed root.
        Correct the mount or the permissions, as the message says.
      - Environments - ``rollback`` undoes only the latest change, on the hosts that
        received it. To take another host back as well, run it again with ``--limit``
        for that host.
      - 'Environments - ``site`` now builds, or removes, the plain environment that
        ``conda_env_name`` or ``conda_env_file`` describes in the inventory. If a
        play of your own manages it, set ``conda_env_environments: []`` for ``site``.
        Otherwise, if you have a lock, run ``lock`` to add the environment to it.'
      - 'Environments - ``state: absent`` no longer deletes a generation that someone
        added files to, edited, or made a virtual environment from. The run names
        its folder; delete that yourself when nobody needs it.'
      - 'Environments - ``verify`` and the ``tensorflow`` role''s ``tasks_from: verify``
        now also fail for a plain environment that is damaged. Build it again, or
        remove it with ``conda_env_state: absent``.'
      - Locks - A change to ``gpu_host_catalog`` no longer makes a lock stale, so
        it does not reach locked environments by itself. To bring it into the lock,
        run ``lock`` with ``-e gpu_host_lock_update=true``.
      - Locks - A lock that holds a plain, PyTorch or JAX environment is written in
        format 2, which 1.0.0 cannot read. Upgrade the collection on every controller
        before you commit such a lock. A lock with only TensorFlow stays in format
        1.
      - 'Locks - The role ``conda_env`` now reads the lock, so it fails if ``gpu_host_lock``
        demands one that is missing. Set ``gpu_host_lock: false`` for a call that
        must ignore it.'
      - 'Locks - ``gpulab.lock`` is now also looked for beside the inventory and beside
        your playbook, so a run from another folder follows it instead of running
        unlocked. Two such locks that differ are an error. Delete the one that is
        out of date, or name the right one in ``gpu_host_lock``. Set ``gpu_host_lock:
        false`` for a run that must ignore them.'
      - Packages - A key that is given twice in an environment.yml, a ``.condarc``,
        a lock or a setting that is passed as text is now refused, where the first
        value used to be dropped. Merge the two entries that the message names.
      - Packages - A new environment can no longer have two major releases of CUDA,
        such as TensorFlow 2.10 with a torch for CUDA 10 or 12. Take the combination
        that the refusal offers, or give each framework its own environment. Installed
        and locked environments stay as they are.
      - Packages - A new environment is refused with the code ``companion`` if it
        names a package that is known to fail on its TensorFlow, such as ``tensorflow-addons``
        from 2.16. Take the release that the refusal offers, or pin both TensorFlow
        and the package to have them all the same.
      - Packages - A new generation of a framework's environment goes into use only
        if every package that you named can be imported. Environments that are in
        use stay in use, but ``verify`` and the doctor now fail on their broken imports.
        Run ``verify`` once after upgrading, and apply the cure that it names. List
        a package that is not meant to be imported in ``tensorflow_skip_imports``,
        and run ``site``.
      - Packages - An unpinned ``transformers`` beside TensorFlow now stays below
        5, the first release without TensorFlow models. To keep getting 5 or later
        when the environment is next built, write ``transformers>=5``.
      - Packages - Lines of a requirements file that came from another machine are
        now left out or translated, and the plan names them. Examples are ``mkl-fft``,
        ``python-apt``, and CUDA libraries that do not suit the build. Existing environments
        and locks stay as they are. To keep a line such as ``mkl-fft`` or ``torch==2.1.0+cpu``
        in the next build, add it to ``tensorflow_packages``.
      - Planning - On Hopper and later cards, TensorFlow 2.15 to 2.19 now get ptxas
        12.6.85, even if your requirements pin an older one, because the older ones
        can compute wrong results there. The next ``site`` builds a new generation,
        which needs the package index, also for a container. With a lock or a bundle,
        run ``lock`` or ``bundle`` with ``-e gpu_host_lock_update=true``. If the old
        pin has a ``--hash``, change that line.
      - Planning - On an H100 or H200 with a driver before 555, release 1.0.0 planned
        a TensorFlow whose elementwise kernels that driver cannot load. ``auto`` now
        takes 2.16 on driver 535, and 2.18 on 545 and 550. A later release is refused
        there, also in TensorFlow's own images, unless the run may upgrade the driver
        or the environment has already computed on it. Upgrade the driver to the branch
        that the refusal names, or ask for an older release.
      - Planning - The catalog's defect ``rocm-no-gfx942-code`` is gone, because the
        catalog now knows which cards each wheel has code for. If ``gpu_host_catalog``
        has a row for that defect, delete it.
      - Planning - ``plan`` now runs ``site`` in check mode, so its hosts need to
        reach their package repositories where a driver or a toolkit would change.
        ``plan`` and ``--check`` also resolve your packages against the package index,
        unless they are built or locked. A conflict among them now fails the run,
        and a busy host or a repository that does not answer gives a warning. To get
        only the choice of versions, without the network, use the module ``stack_plan``.
      - 'Planning - ``stack_plan`` now refuses what ``site`` refuses, and the warning
        ``unknown-os`` is gone. To ask about a system on which the roles install no
        driver, describe its driver too, as in ``host: {os: fedora 42, gpus: [T4],
        nvidia_driver: "580.95.05"}``. A driver that you describe counts as someone
        else''s and is kept; add ``installed_by_us: [nvidia]`` to the host to let
        the plan replace it.'
      - Playbooks - A ``gpu_host_targets`` that refers to an undefined variable now
        stops the run, where it used to select every host. Define the variable, or
        give ``all``.
      - Playbooks - Many messages are reworded, and the playbooks print the cause
        of a failure only in the report, unless you give ``-v``. If a script of yours
        matches on their text, have it read the codes in the JSON report, which ``gpu_host_report``
        writes.
      - Playbooks - Variables of the new roles, such as ``pytorch_version`` or ``jax_packages``,
        get a warning unless ``gpu_host_frameworks`` lists their framework. If your
        inventory already uses such a name for something else, rename it.
      - Runner images - A newly baked image fails its check at boot on a machine with
        too few GPUs. A model that ``gpu_host_gpus`` lists twice, as in ``[T4, T4]``,
        asks for two. Set ``gpu_host_image_gpu_count`` to ask for another number.
      - 'Runner images - A newly baked image holds back GitHub''s and GitLab''s runner
        units until it is verified, even if no setting names them. Install the runner
        before you bake. To hold back only the units in ``tensorflow_runner_units``,
        set ``gpu_host_runner_units: []``.'
      - Runner images - On a newly baked image, a check that failed at boot is not
        repeated when a runner starts, so a card that fails only sometimes cannot
        pass on a second try. After a repair, reboot or delete ``/run/gpulab-verify.unpassed``.
      - Runner images - ``bake`` fails if the installed framework, cuDNN, cuBLAS or
        NCCL has no code that the named cards and the image's driver can run. Choose
        another release or driver, or take the card out of ``gpu_host_gpus``.
      - Runner images - ``bake`` refuses a builder on which DKMS signs with a key
        that you supplied, where 1.0.0 deleted that key. Move the key that the message
        names off the builder.
      - Runner images - ``bake`` refuses an inventory of several hosts unless they
        are named. To bake several builders at once, give ``--limit`` or ``-e gpu_host_targets=all``.
        It also refuses a host whose GPUs have been verified, since that is a server
        in use; take a builder with no GPU.
      - Runner images - ``examples/ci/gpu.yml`` now requires a lock, and powers off
        a machine that fails its check. If you pass that file to ``bake``, run ``lock``
        first, and remove ``gpu_host_image_on_failure`` to keep such machines up.
      - Security - A requirement with a token in its URL, such as ``?private_token=``,
        and a conda package or channel with a password are refused, because every
        user of the host could read them. Put the login in the host's ``~/.netrc``.
        Also revoke such a token, since the generations and locks that 1.0.0 wrote
        still hold it.
      - Security - A requirement's ``--hash`` options, and a ``#sha256=`` at the end
        of its URL, are now checked, where they used to be ignored. An environment
        whose requirements have ``--hash`` is rebuilt once. If that fails, correct
        the hash, or add that of the file that the host needs. A hash must be SHA-256.
      - Security - In shells other than sh, bash and zsh, ``conda activate`` and ``micromamba
        activate`` now set only those variables of an environment that have a name
        in capitals and a value without spaces or quotes. Its Python still gets them
        all. If another program needs one of the others in such a shell, set it there
        yourself.
      - Security - Of the ``UV_`` and ``PIP_`` variables, the build of a source package
        gets only those that choose indexes, versions and build options. Git's ``insteadOf``
        rules no longer apply while requirements are resolved, so write the real address
        in the requirement. Git's credential helpers still supply logins.
      - Security - Root now refuses a folder if another user owns or can write to
        it, or to a folder above it. That covers ``conda_env_root``, ``conda_env_modulefiles``,
        Jupyter's folder of kernels, and the folders of toolkits, ROCm, source builds,
        the scheduled check and ``bake``. A ``conda_env_shared_root`` may be writable
        only by its owner and root. Give the folder that the message names to root
        and run ``chmod go-w`` on it, or choose another.
      - Security - Under root, source packages and TensorFlow's source builds now
        run under an unused user id in place of ``nobody``. If only ``nobody`` could
        read a local source package, a folder in ``find-links`` or a toolchain, make
        it readable for all users.
      - 'Security - ``gpu_host_user_scripts`` now defaults to ``auto``. The doctor
        and the benchmark still run users'' shell files and activation scripts, but
        those can no longer change the user''s home. On a host that cannot enforce
        this they are not run, and the report says so. Set ``gpu_host_user_scripts:
        true`` to run them unprotected, as before.'
      - Source builds - A wheel that 1.0.0 built has only PTX for its basic kernels,
        which a driver older than the wheel's CUDA cannot load. It is reused where
        the driver can load it, and is built anew for other hosts and for images,
        so allow time for that build. To get machine code on every host, delete the
        old wheel's folder in ``tensorflow_build_store``.
      - Verification - A host keeps the scheduled check that 1.0.0 installed for as
        long as ``tensorflow_check_schedule`` is unset. If you gave that variable
        only once, with ``-e``, give it again to get the new check and its fixes.
      - Verification - The doctor and the scheduled check now fail on uncorrected
        ECC errors, failed row remapping, and NVLinks that are down on an SXM board.
        To keep such a host in service while the card awaits repair, put the card's
        address in ``gpu_host_exclude_gpus`` and run ``site``.
      - Verification - The doctor now also examines the PyTorch and JAX environments
        that it finds, so a broken one fails a host that used to pass. Apply its fix,
        or name the environments to examine in ``gpu_host_doctor_interpreters``.
      - Verification - With several GPUs, the ``compute`` rung also copies between
        the cards and does an all-reduce, and the next ``site`` verifies such hosts
        again. A host whose IOMMU, ACS or NCCL corrupts or hangs that traffic now
        fails. Apply the cure that the message names, such as booting with ``iommu=pt``.
      bugfixes:
      - Benchmark - While the benchmark times several cards together, NCCL listens
        only on the loopback interface.
      - Doctor - An environment in a folder whose name is not UTF-8 no longer stops
        ``doctor``, ``benchmark`` and ``record``.
      - Doctor - The doctor and the benchmark no longer overlook a GB10 (DGX Spark)
        or another of NVIDIA's integrated GPUs, and do not judge the PCIe link of
        a GPU that has none.
      - Doctor - When the doctor says which release ``site`` would build, it takes
        your ``gpu_host_catalog`` into account. It also gives the right paths for
        an environment that has ROCm in AMD's wheels.
      - Drivers - A driver that someone installed in place of the collection's is
        no longer replaced or held.
      - Drivers - A file that two packages both contain is found before the driver
        is unloaded. If it only moves between the packages of the change, the change
        goes ahead.
      - Drivers - A host now also counts as busy while a process has a GPU only mapped
        into its memory, holds one after its first thread has ended, or holds a card's
        DRM node, as a desktop on nouveau does. Such a host was taken for idle, and
        ``gpu_host_reboot`` could reboot it under the job.
      - 'Drivers - A login screen no longer makes a host busy, so ``nvidia_driver_services:
        [gdm]`` frees it for a change of driver. The display manager is not stopped
        while someone is logged in to a desktop.'
      - Drivers - A module signing key whose certificate is missing is no longer overwritten,
        and an rpm key that still signs installed packages is no longer removed.
      - Drivers - An NVIDIA driver that the role installed gets the packages that
        it lacked, in the first run that finds the host idle. These are the package
        that brings each new kernel's signed module or headers, and on a host with
        a display manager the X and OpenGL packages.
      - Drivers - Components such as ``restricted`` and ``non-free`` are added only
        to the distribution's own archive, and the entries that 1.0.0 added for PPAs
        are removed. An entry whose address holds a password is readable only by root.
      - Drivers - Enterprise Linux hosts that are not on the newest kernel are no
        longer refused.
      - Drivers - If a power cut stopped dpkg while it unpacked a driver, a toolkit
        or ROCm, the next run could neither finish nor undo the change. It now finishes
        it, or with the state ``absent`` removes the packages.
      - Drivers - In a container, ``nvidia_driver_kernel`` no longer makes ``rocm_driver``
        change the permissions of the host's device nodes.
      - Drivers - Installing NVIDIA's ``cuda-keyring``, or any second entry for a
        repository that a role had added, no longer stops apt with "Conflicting values
        set for option Signed-By". The next run of a driver role or of ``site`` mends
        hosts that 1.0.0 set up, even if they are busy or apt has already stopped
        working.
      - Drivers - The roles no longer overwrite or remove a system file that they
        did not make. If someone has edited one of the collection's own files, or
        a CDI file must be renewed, a copy is kept in ``/var/lib/gpulab/edited``.
      - Drivers - Ubuntu's ``nvidia-driver-NNN`` packages are no longer taken for
        NVIDIA's. An update or another branch comes from the source that the host
        already has, also under Secure Boot.
      - Drivers - Under Secure Boot, Ubuntu hosts with ``linux-image-virtual`` get
        signed modules for future kernels. A host whose kernel is older than the driver's
        release gets signed modules and needs a reboot, where it used to get DKMS
        and a key to enrol.
      - Drivers - ``cuda_toolkit`` no longer overwrites or deletes a cuDNN or NCCL
        that someone copied over its own. Removing the default toolkit points ``/usr/local/cuda``
        back to where it led before.
      - Drivers - ``nvidia-smi`` gets 30 seconds plus 15 for each card, so a server
        with many cards and no persistence mode is no longer reported as hung.
      - Environments - A ``conda_env_shared_root`` that is an automount is no longer
        refused on its first use.
      - Environments - A file that was edited in one environment no longer reaches
        new builds through the cache, and ``verify`` and ``rollback`` name it.
      - Environments - An ordinary user's container environment now starts on a host
        whose ``/usr/bin/python3`` is older than 3.8.
      - Environments - On NFS, a host that waited for another's build now sees that
        build. A builder that has lost its lock stops, where it could finish a deleted
        generation or delete another host's build. A file that is still open in a
        deleted generation no longer fails every later build.
      - Environments - One environment's variables no longer reach another environment's
        Python that a job starts, and looking for TensorFlow with ``find_spec`` no
        longer loads CUDA.
      - Environments - Other people's data under ``conda_env_root`` is never deleted,
        and the folder ``generations`` there may be a link to another disk.
      - Environments - Pruning no longer deletes a generation in which someone added
        or edited a file, from which a virtual environment was made, or whose files
        a process has open. That includes generations from 1.0.0. ``plan`` and the
        report name the generations that are deleted.
      - Environments - Removing a TensorFlow environment from a shared root with ``conda_env_prune``
        kept only two of each other host's generations. It now keeps as many as ``conda_env_keep``
        says.
      - Environments - Two runs that want different contents for one environment both
        finish. A daemon that a tool starts, such as git's credential cache, no longer
        keeps later runs waiting.
      - Environments - When a disk fills up during an install, the message names that
        file system and the setting that moves the work. Under root, builds and verification
        use ``TMPDIR`` if other users can enter it.
      - Environments - ``PYTHONHASHSEED``, ``PYTHONPATH``, ``LD_PRELOAD`` and the
        like now take effect as an environment's variables, and a value outside ASCII
        works in every locale.
      - Locks - ``bundle`` no longer fails with ``CERTIFICATE_VERIFY_FAILED`` behind
        a private CA that is in the system's certificates. That happened where Ansible
        runs on a Python from conda, as the quick start's does.
      - Locks - ``lock`` now works from a YAML inventory, where it failed with ``cannot
        represent an object``.
      - Packages - A source package from an index that only ``uv.toml`` or ``UV_INDEX``
        names can now be built.
      - Packages - An extra that adds a feature to TensorFlow, such as ``tensorflow[gcs-filesystem]``,
        is installed. It used to be left out silently.
      - Packages - Every new TensorFlow environment has a TensorBoard that starts.
        TensorFlow 2.21 and later had none, and with 2.5 to 2.20 it failed for lack
        of ``pkg_resources``. To mend an existing environment, add ``tensorboard``
        to its packages, or run ``lock`` with ``-e gpu_host_lock_update=true``.
      - Packages - Flask before 2.3, ``keras2onnx`` and ``tensorflowjs`` can be imported
        in a new environment.
      - Packages - In a CPU or ROCm environment, ``pip check`` no longer reports TensorFlow
        as missing, and pip in a virtual environment no longer fetches a second one.
      - Packages - In an environment.yml, ``null`` and ``~`` now mean no value, and
        the merge key ``<<`` works. An environment that was named ``null`` keeps that
        name if you put it in quotes.
      - Packages - TensorFlow 2.20 and later no longer get NumPy 2.6, which breaks
        their import, through ``as_of`` or your own packages.
      - Packages - ``conda_env`` can build an export from Anaconda's channels on conda-forge.
        It drops the build strings, and takes the versions of a whole environment
        as upper limits. To keep the build strings of a file that names conda-forge's
        builds, list conda-forge among its channels.
      - Planning - A host that you describe with a GH200, GB200, GB300 or GB10 and
        no ``arch`` is planned as aarch64.
      - Planning - A pre-release such as ``2.22.0rc0`` counts as older than its final
        release, and a suffix such as ``+cu128`` no longer makes a release newer.
      - Planning - A refusal offers a vendor's image that works, even if a requirements
        file pins another patch release, such as ``tensorflow==1.15``.
      - Planning - In ``gpu_host_gpus``, a name that several editions of a card share,
        such as ``RTX PRO 6000``, no longer hides all but one of them.
      - Planning - On a Jetson, the plan and the doctor say that its GPU needs NVIDIA's
        Jetson build. The plan used to give a CPU build without saying why, or offer
        an image for servers, and the doctor advised reseating the card.
      - Playbooks - A module that crashes is reported with its message, instead of
        ``None``.
      - Playbooks - The collection's archive now has ``tools/quickstart.py``, so the
        README's first command works without a clone.
      - Playbooks - The report no longer calls an environment "staged" that went into
        use while another one's build failed.
      - Playbooks - The report shows the cards of ``gpu_host_gpus``, where it used
        to say that the host had no GPU.
      - Playbooks - Vaulted values and those marked ``!unsafe`` are accepted inside
        lists and mappings on every supported ansible-core.
      - Playbooks - ``gpu_host_lock``, ``gpu_host_bundle``, ``gpu_host_lock_export``
        and ``gpu_host_record`` no longer take ``0``, ``1`` or another of Ansible's
        booleans for the name of a file.
      - Playbooks - ``site --check`` no longer prints the plan twice, and says when
        Docker would be restarted.
      - ROCm - A container environment keeps its image's ``ROCM_PATH`` if the image
        has no ``/opt/rocm``.
      - ROCm - Installs on ROCm 10.1 and later no longer fail for lack of ``librocm_smi64``,
        which AMD has removed. Those releases were the default for an MI300X, an RX
        7900 XTX and an RX 9070.
      - ROCm - TensorFlow 2.2 on ROCm 3.5.1 now finds ``libhip_hcc.so``. Other old
        releases get the libraries of their own ROCm, also where another release is
        the host's default.
      - ROCm - The libraries that an environment loads are now read from its wheel,
        since the fixed list lacked some, such as ``libhiprtc-builtins`` and ``libhipsparselt``.
        The next run mends environments from 1.0.0 without rebuilding them.
      - ROCm - XLA now finds its bitcode and its linker where ROCm is inside the environment.
        An inherited ``HIP_DEVICE_LIB_PATH`` or ``LLVM_PATH`` no longer leads it to
        another release.
      - Runner images - ``bake`` keeps other people's files in the root folder, and
        ``--check --diff`` lists what it would delete.
      - Runner images - ``bake`` refuses a builder with a GPU before it installs the
        driver, and not afterwards. For an image with no environment, ``lock`` writes
        the empty lock that ``gpu_host_lock`` demands.
      - Source builds - A wheel now has machine code for every wanted card in all
        its kernels.
      - 'Source builds - ``tensorflow_build_state: absent`` deletes only the builds
        and their tools, and leaves other files in ``source-builds``.'
      - Verification - A failure shows the innermost error, such as the missing module
        behind "Keras cannot be imported". Where a device cgroup denies a card, the
        message no longer advises opening the device nodes to everyone.
      - Verification - An entry-level card with under 8 multiprocessors, such as a
        T400 beside a T1000, passes ``listing`` and is offered to jobs. A host with
        entry-level cards of several models gets one new generation for that.
      - Verification - On a host with a driver and no environment, the scheduled check
        always failed. It now checks the cards and the driver.
      - Verification - The scheduled check neither overwrites nor deletes a ``.prom``
        file that holds other metrics.
      - Verification - Verification and the doctor turn TF32 off on every release
        and image. With NVIDIA's builds of TensorFlow 1.15 they could blame a healthy
        card for rounding.
      - Verification - ``gpu_host_accept_gpus`` also forgets a lost card on a host
        for which no environment is listed.
      major_changes:
      - Frameworks - The new roles ``pytorch`` and ``jax`` plan, build and verify
        environments as ``tensorflow`` does, for PyTorch from 1.7 and JAX from 0.4.23,
        on CUDA, ROCm or the CPU. The playbooks run the roles that ``gpu_host_frameworks``
        lists, by default ``[tensorflow]``, and choose one driver for all of them.
        Locks, bundles, the doctor and the benchmark cover all three.
      - Manual - The manual now has a tutorial, how-to pages, a reference and explanations,
        and ``examples/lab`` is a whole infrastructure repository to copy. Most pages
        have moved, so start at ``docs/README.md``.
      - Packages - The plan takes the newest release and Python with which your packages
        resolve, and refuses a conflict before anything changes. An environment can
        take conda packages (``tensorflow_conda_packages``), and its requirements
        file may be a pyproject.toml, an environment.yml or the output of ``conda
        list``. A new build goes into use only after your packages import and your
        ``tensorflow_test_command`` passes.
      - Personal environments - With the command ``gpulab-personal``, any user makes
        an environment of their own on top of a shared one, without root. It has a
        Jupyter kernel, and a pip that cannot replace the framework or its GPU libraries.
        An environment from 1.0.0 gets the command in the first run if any environment
        in its root folder uses a GPU or sets variables, and otherwise with its next
        change.
      - Runner images - ``bake`` makes an image for the cards or the cloud instance
        types that you name, such as ``p5.48xlarge``, with the fabric manager where
        they need it. The check at boot counts the GPUs, waits for a slow driver,
        holds back GitHub's and GitLab's runners, and runs ``gpu_host_image_on_failure``
        if it fails.
      - 'Slurm - ``gpu_host_slurm: true`` drains a node for a change of driver, and
        resumes it once it is verified. With ``tensorflow_check_schedule``, the scheduled
        check also gives way to jobs, and ``/usr/local/lib/gpulab/slurm-health`` can
        be Slurm''s ``HealthCheckProgram``. Your own task files for draining keep
        working; before you drop them, let a run resume the nodes that they drained.'
      - Status - The new playbook ``status`` lists each host's driver, toolkits and
        environments, with their generations, sizes, last verification and users'
        additions. It warns when an update of a held driver is waiting. It changes
        nothing, and needs the network only with ``gpu_host_outdated=true``, which
        lists outdated packages.
      - Systems - NVIDIA's driver, system CUDA and the container runtime can now be
        installed on Amazon Linux 2023, Enterprise Linux 8, Oracle Linux 8 to 10,
        CentOS Stream 9 and 10, Linux Mint, LMDE, Zorin OS, elementary OS and KDE
        neon. A vGPU guest gets the GRID driver that you name in ``nvidia_driver_vgpu_installer``.
        These have been tested only with stand-in packages, or only planned.
      - Terminal - The stdout callback ``gpulab.stack.progress`` shows what each host
        is doing, with progress bars on downloads and builds, and then the report.
        The quick start uses it, and ``-v`` gives Ansible's usual view.
      - Uninstalling - The new playbook ``uninstall`` removes what the collection
        installed from the hosts that you name. It stops at running jobs and at people's
        own work, and leaves drivers unless ``gpu_host_uninstall_drivers`` is true.
        With ``--check`` it lists what would go.
      - Upgrades - The state ``latest`` upgrades an environment, with the same verification
        and rollback as any change. ``gpu_host_same_versions`` gives all hosts of
        a run one release and one Python. ``plan`` says what ``site`` would change
        and which hosts it would disrupt, and ``site`` reports what it changed, package
        by package.
      minor_changes:
      - Doctor - The doctor reads the GPU code and the CUDA release from an environment's
        installed files, and so names the driver that the build needs on a card. It
        no longer takes your own build for the published one.
      - Doctor - The new findings include ``uvm-stale`` for CUDA's error 999 after
        a suspend, ``ptxas-miscompiles`` for a ptxas that can give wrong numbers on
        Hopper, ``several-cuda-majors`` for NVIDIA's wheels that overwrite each other,
        ``files-changed`` for an environment whose files were edited or deleted, and
        those for vGPU guests. Where NVIDIA's driver finds no card, the doctor quotes
        the kernel's log.
      - Drivers - A bundle carries the driver for vGPU guests, and ``site`` and ``verify``
        warn of a vGPU that has no licence.
      - Drivers - On Pop!_OS, ``nvidia_driver`` leaves the driver to the distribution,
        and names the command that installs it.
      - Drivers - ROCm 7.0 to 7.2 also get ``hipsparselt`` and the ``rocprofiler-sdk``
        packages, which newer TensorFlow wheels need. The next run adds them to a
        host that has such a release. A bundle from 1.0.0 installs without them, and
        verification says if its wheel needs them.
      - Drivers - ``gpu_containers_install_docker`` also installs Amazon Linux's Docker.
      - Environments - A run that registers a Jupyter kernel warns if JupyterHub's
        service hides the GPUs from notebooks, as the one in Debian's package does.
      - Environments - Builds are faster, because wheels are downloaded while conda's
        packages are installed, and bytecode is compiled with less overhead. A new
        environment counts as one change in the play's recap.
      - Environments - The role and the module ``conda_env`` import the named packages
        before they switch to a new build, and warn of those that fail. They have
        the new settings ``test_command`` and ``skip_imports``, accept micromamba's
        selectors in an environment.yml, and warn when they are asked for a framework.
      - Environments - ``site``, ``lock``, ``bundle`` and ``verify`` cover plain environments,
        those of the role ``conda_env``, and the new ``conda_env_environments`` lists
        several.
      - Frameworks - PyTorch and JAX environments set ``KERAS_BACKEND``, and keep
        Keras at a release that runs on them.
      - Frameworks - PyTorch comes from PyPI, conda-forge or its own index, whichever
        suits the cards and the driver, and ``pytorch_variant`` names one build. torchvision
        and torchaudio always match it. ``gpu_host_mirrors`` has the new source ``pytorch``
        for that index.
      - Frameworks - The quick start takes the names of frameworks, as in ``tools/quickstart.py
        pytorch``. In a clone, ``tools/prove.py`` runs the verification on a machine's
        GPUs with any Python that has a framework, and needs no network, root or Ansible.
      - Locks - A lock, or the lock inside a bundle, no longer goes stale when a new
        release of the collection changes the catalog. That holds for locks from 1.0.0
        too. A locked package that is now known to be faulty is installed with a warning.
      - Packages - A requirements file may be UTF-16, and may have pip's options,
        ``-e .``, and variables that hold a version or a folder. A private index and
        any other variable are refused. ``sklearn`` means scikit-learn, ``tensorflow==2.15.0``
        takes 2.15.0.post1 on a CUDA host, and ``opencv-python`` gets the desktop
        libraries that a server lacks.
      - Packages - A second framework among an environment's packages gets a release
        that uses the same CUDA libraries and suits the cards and the driver. The
        plan warns with ``cuda-unused`` where it brings CUDA libraries that it cannot
        use.
      - Packages - The catalog's new table ``companions`` adds the packages and version
        limits that libraries such as tensorflow-hub, tensorflow-probability, tensorflow-addons
        and tensorflow-datasets need and do not declare. Your own pins win.
      - Planning - A host whose default Python is too old, as on Enterprise Linux
        8, is told which Python to install or to name.
      - Planning - A version limit that a new release of the collection adds rebuilds
        only the environments that break it.
      - Planning - An entry of ``stack_plan``'s ``environments`` may name its ``framework``.
        Each planned environment has the new keys ``framework``, ``version``, ``capabilities``
        and ``measured``, and a role's plan has ``lock``, the path of the lock that
        it follows.
      - Planning - The catalog has TensorFlow 2.22.1, which ``auto`` takes for new
        environments, and AMD's images of ROCm 10.2 with TensorFlow 2.20 and 2.21.
      - Planning - The catalog's GPU code is now measured from the real wheels, so
        the plan knows which driver each release needs on each card. The compatibility
        page lists those drivers. Your own wheel is judged by the GPU code in it.
      - 'Planning - The plan says who may open AMD''s GPUs. Where the only GPU is
        an integrated one that ROCm supports, such as a Radeon 8060S, the plan and
        the doctor say what ``accelerator: rocm`` would give.'
      - Planning - You can ask for a patch release that is newer than the catalog,
        by its full version. A newer minor release is refused with the row to add
        to ``gpu_host_catalog``.
      - Planning - ``gpu_facts`` has the new facts ``installed_by_us``, ``amd_access_rules``
        and ``cloud``, and for each card ``subsystem_id``, ``vgpu`` and ``vgpu_manager``.
      - Planning - ``gpu_host_gpus`` and ``stack_plan`` take AWS, Azure and Google
        instance types, such as ``g5.xlarge``, and the names of vGPU profiles, MIG
        instances and Strix Halo.
      - Playbooks - A run with nothing to change makes one call to each host, and
        one more where the collection manages its driver. The playbooks no longer
        print skipped tasks for what a host does not have, and a long step says how
        far it is at least every 30 seconds. The controller keeps the collection's
        bytecode in ``~/.cache/gpulab/bytecode``.
      - Playbooks - Every boolean setting takes all of Ansible's spellings, such as
        ``y`` and ``t``, and each variable's description in ``ansible-doc -t role``
        names its type and choices.
      - Playbooks - The report says what to check when a host cannot be reached, and
        names a task of yours that failed. It also names the Keras back end that trained,
        and its JSON lists each environment's imports. The HTML page leaves out columns
        that are empty for every host.
      - 'Playbooks - The role ``gpu_host`` with ``tasks_from: groups`` adds each host
        to groups by its GPUs'' vendor, model and capability, such as ``gpu_vendor_nvidia``
        and ``gpu_model_a100``. ``gpu_facts`` returns their names as ``gpu_groups``.'
      - Root folder - It has a new folder, ``venv-links``, to which every user can
        add a link, as to ``/tmp``. Virtual environments register there, so that the
        generation under them is not deleted.
      - Runner images - The examples for CI pin their tools. One starts an ephemeral
        GitHub runner with cloud-init.
      - Runner images - ``nvidia_driver_secure_boot`` gives an image Ubuntu's signed
        modules, and an image may have only a driver and Docker. ``gpu_host_image_wait``
        says how long the check at boot waits for the driver. Runner units may be
        patterns, and one that matches nothing is named.
      - Verification - Inside a Slurm job and on MIG, verification tests the cards
        or instances that its process was granted, and warns of those that it did
        not test.
      - Verification - The doctor and the scheduled check also warn of pending row
        remapping and page retirement. The check has the new metrics ``gpulab_card_fault``,
        ``gpulab_card_uncorrected_errors``, ``gpulab_card_nvlinks_up``, ``gpulab_broken_imports``
        and ``gpulab_verification_partial``.
      release_summary: This release adds PyTorch and JAX beside TensorFlow, lets researchers
        add their own packages without root, and has playbooks that list and remove
        what is installed. It also closes several security holes on shared machines.
        Environments, locks and drivers from 1.0.0 keep working. To upgrade, read
        the breaking changes, each of which says what to do, and then run ``plan``,
        ``site`` and ``verify``. No framework has been run on a real GPU yet; ``docs/support.md``
        says what has been tested.
      security_fixes:
      - Credentials - If a task of yours with ``no_log`` fails in ``gpu_host_before_disruption``
        or ``gpu_host_after_disruption``, the report no longer shows its message.
      - Credentials - Messages and ``--diff`` hide tokens in a URL's query, passwords
        in an included file's address, and the values of ``variables`` with names
        such as ``HF_TOKEN``.
      - Credentials - The code of source packages, and pip inside a container image,
        no longer get root's ``.netrc`` or ``uv.toml``, or the password of a mirror,
        an index or a proxy. The run adds the login to their downloads itself, so
        private indexes and repositories work as before. If you built packages that
        you do not trust with 1.0.0, change those passwords.
      - Credentials - The doctor and the benchmark no longer pass variables that hold
        credentials to the environments that they examine.
      - Credentials - Under root, ``tensorflow_build`` no longer sees the password
        of the site's proxy. Verification inside a container no longer gets the proxy
        passwords in Docker's ``config.json``.
      - Credentials - Under root, no process or file of a source package's build outlives
        it, and other services that run as ``nobody`` can no longer read its files.
        What a killed run left in ``/tmp`` is removed, including the copies of ``.netrc``
        that 1.0.0 left.
      - Environments - A ``uv.toml`` or ``pyproject.toml`` that another user put in
        ``/tmp`` can no longer choose the package index.
      - Environments - A quote or ``$(...)`` in the value of an environment's variable
        no longer runs as a command on activation. The first run after the upgrade
        renews the start-up files of existing environments, if any environment in
        their root folder sets variables or uses a GPU, and reports that as a change.
      - Root - A package that the host's ``uv.toml`` lists under ``no-binary`` is
        refused. uv used to build it with the installing user's rights and credentials.
      - Root - Installing a wheel no longer runs its ``.pth`` files as root.
      - Root - Root no longer runs programs from, writes in, or starts a container
        from a folder that another user can change. In particular, it runs no ``micromamba``
        or ``uv`` that another user put under ``conda_env_root``, and checks their
        checksums before each build.
      - Root - The scheduled check no longer follows a link with which the exporter's
        user could make root write elsewhere. A host gets this fix when you run ``site``
        with ``tensorflow_check_schedule`` set.
    fragments:
    - drivers.yml
    - environments.yml
    - overview.yml
    - planning.yml
    - runs.yml
    - security.yml
    - verification.yml
    objects:
      playbook:
      - description: List what is installed on each host.
        name: status
        namespace: null
      - description: Remove what the collection installed.
        name: uninstall
        namespace: null
      role:
      - description: JAX environments, verified before they are used.
        name: jax
        namespace: null
      - description: PyTorch environments, verified before they are used.
        name: pytorch
        namespace: null
    plugins:
      callback:
      - description: A quiet view of a run, with progress bars
        name: progress
        namespace: null
    release_date: '2027-01-01'
