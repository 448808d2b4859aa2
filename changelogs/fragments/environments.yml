---
breaking_changes:
  - >-
    Environments - ``state: absent`` no longer deletes a generation that someone added files to, edited, or made a
    virtual environment from. The run names its folder; delete that yourself when nobody needs it.
  - >-
    Environments - ``rollback`` undoes only the latest change, on the hosts that received it. To take another host back
    as well, run it again with ``--limit`` for that host.
  - >-
    Environments - ``site`` now builds, or removes, the plain environment that ``conda_env_name`` or ``conda_env_file``
    describes in the inventory. If a play of your own manages it, set ``conda_env_environments: []`` for ``site``.
    Otherwise, if you have a lock, run ``lock`` to add the environment to it.
  - >-
    Environments - ``verify`` and the ``tensorflow`` role's ``tasks_from: verify`` now also fail for a plain environment
    that is damaged. Build it again, or remove it with ``conda_env_state: absent``.
  - >-
    Environments - A ``conda_env_shared_root`` is now refused if it is mounted with ``nolock``, ``local_lock=flock`` or
    ``local_lock=all``, if its owner cannot write to it, or if a folder above it is closed to a squashed root. Correct
    the mount or the permissions, as the message says.
  - >-
    Locks - ``gpulab.lock`` is now also looked for beside the inventory and beside your playbook, so a run from another
    folder follows it instead of running unlocked. Two such locks that differ are an error. Delete the one that is out
    of date, or name the right one in ``gpu_host_lock``. Set ``gpu_host_lock: false`` for a run that must ignore them.
  - >-
    Locks - A change to ``gpu_host_catalog`` no longer makes a lock stale, so it does not reach locked environments by
    itself. To bring it into the lock, run ``lock`` with ``-e gpu_host_lock_update=true``.
  - >-
    Locks - The role ``conda_env`` now reads the lock, so it fails if ``gpu_host_lock`` demands one that is missing. Set
    ``gpu_host_lock: false`` for a call that must ignore it.
  - >-
    Locks - A lock that holds a plain, PyTorch or JAX environment is written in format 2, which 1.0.0 cannot read.
    Upgrade the collection on every controller before you commit such a lock. A lock with only TensorFlow stays in
    format 1.
  - >-
    Packages - A new generation of a framework's environment goes into use only if every package that you named can be
    imported. Environments that are in use stay in use, but ``verify`` and the doctor now fail on their broken imports.
    Run ``verify`` once after upgrading, and apply the cure that it names. List a package that is not meant to be
    imported in ``tensorflow_skip_imports``, and run ``site``.
  - >-
    Packages - An unpinned ``transformers`` beside TensorFlow now stays below 5, the first release without TensorFlow
    models. To keep getting 5 or later when the environment is next built, write ``transformers>=5``.
  - >-
    Packages - A new environment is refused with the code ``companion`` if it names a package that is known to fail on
    its TensorFlow, such as ``tensorflow-addons`` from 2.16. Take the release that the refusal offers, or pin both
    TensorFlow and the package to have them all the same.
  - >-
    Packages - A new environment can no longer have two major releases of CUDA, such as TensorFlow 2.10 with a torch for
    CUDA 10 or 12. Take the combination that the refusal offers, or give each framework its own environment. Installed
    and locked environments stay as they are.
  - >-
    Packages - Lines of a requirements file that came from another machine are now left out or translated, and the plan
    names them. Examples are ``mkl-fft``, ``python-apt``, and CUDA libraries that do not suit the build. Existing
    environments and locks stay as they are. To keep a line such as ``mkl-fft`` or ``torch==2.1.0+cpu`` in the next
    build, add it to ``tensorflow_packages``.
  - >-
    Packages - A key that is given twice in an environment.yml, a ``.condarc``, a lock or a setting that is passed as
    text is now refused, where the first value used to be dropped. Merge the two entries that the message names.
  - >-
    Source builds - A wheel that 1.0.0 built has only PTX for its basic kernels, which a driver older than the wheel's
    CUDA cannot load. It is reused where the driver can load it, and is built anew for other hosts and for images, so
    allow time for that build. To get machine code on every host, delete the old wheel's folder in
    ``tensorflow_build_store``.
minor_changes:
  - >-
    Environments - ``site``, ``lock``, ``bundle`` and ``verify`` cover plain environments, those of the role
    ``conda_env``, and the new ``conda_env_environments`` lists several.
  - >-
    Environments - The role and the module ``conda_env`` import the named packages before they switch to a new build,
    and warn of those that fail. They have the new settings ``test_command`` and ``skip_imports``, accept micromamba's
    selectors in an environment.yml, and warn when they are asked for a framework.
  - >-
    Environments - Builds are faster, because wheels are downloaded while conda's packages are installed, and bytecode
    is compiled with less overhead. A new environment counts as one change in the play's recap.
  - >-
    Environments - A run that registers a Jupyter kernel warns if JupyterHub's service hides the GPUs from notebooks, as
    the one in Debian's package does.
  - >-
    Locks - A lock, or the lock inside a bundle, no longer goes stale when a new release of the collection changes the
    catalog. That holds for locks from 1.0.0 too. A locked package that is now known to be faulty is installed with a
    warning.
  - >-
    Packages - The catalog's new table ``companions`` adds the packages and version limits that libraries such as
    tensorflow-hub, tensorflow-probability, tensorflow-addons and tensorflow-datasets need and do not declare. Your own
    pins win.
  - >-
    Packages - A second framework among an environment's packages gets a release that uses the same CUDA libraries and
    suits the cards and the driver. The plan warns with ``cuda-unused`` where it brings CUDA libraries that it cannot
    use.
  - >-
    Packages - A requirements file may be UTF-16, and may have pip's options, ``-e .``, and variables that hold a
    version or a folder. A private index and any other variable are refused. ``sklearn`` means scikit-learn,
    ``tensorflow==2.15.0`` takes 2.15.0.post1 on a CUDA host, and ``opencv-python`` gets the desktop libraries that a
    server lacks.
bugfixes:
  - >-
    Environments - Pruning no longer deletes a generation in which someone added or edited a file, from which a virtual
    environment was made, or whose files a process has open. That includes generations from 1.0.0. ``plan`` and the
    report name the generations that are deleted.
  - >-
    Environments - Other people's data under ``conda_env_root`` is never deleted, and the folder ``generations`` there
    may be a link to another disk.
  - >-
    Environments - A file that was edited in one environment no longer reaches new builds through the cache, and
    ``verify`` and ``rollback`` name it.
  - >-
    Environments - Two runs that want different contents for one environment both finish. A daemon that a tool starts,
    such as git's credential cache, no longer keeps later runs waiting.
  - >-
    Environments - ``PYTHONHASHSEED``, ``PYTHONPATH``, ``LD_PRELOAD`` and the like now take effect as an environment's
    variables, and a value outside ASCII works in every locale.
  - >-
    Environments - One environment's variables no longer reach another environment's Python that a job starts, and
    looking for TensorFlow with ``find_spec`` no longer loads CUDA.
  - >-
    Environments - On NFS, a host that waited for another's build now sees that build. A builder that has lost its lock
    stops, where it could finish a deleted generation or delete another host's build. A file that is still open in a
    deleted generation no longer fails every later build.
  - >-
    Environments - A ``conda_env_shared_root`` that is an automount is no longer refused on its first use.
  - >-
    Environments - Removing a TensorFlow environment from a shared root with ``conda_env_prune`` kept only two of each
    other host's generations. It now keeps as many as ``conda_env_keep`` says.
  - >-
    Environments - An ordinary user's container environment now starts on a host whose ``/usr/bin/python3`` is older
    than 3.8.
  - >-
    Environments - When a disk fills up during an install, the message names that file system and the setting that moves
    the work. Under root, builds and verification use ``TMPDIR`` if other users can enter it.
  - >-
    Locks - ``lock`` now works from a YAML inventory, where it failed with ``cannot represent an object``.
  - >-
    Locks - ``bundle`` no longer fails with ``CERTIFICATE_VERIFY_FAILED`` behind a private CA that is in the system's
    certificates. That happened where Ansible runs on a Python from conda, as the quick start's does.
  - >-
    Packages - Every new TensorFlow environment has a TensorBoard that starts. TensorFlow 2.21 and later had none, and
    with 2.5 to 2.20 it failed for lack of ``pkg_resources``. To mend an existing environment, add ``tensorboard`` to
    its packages, or run ``lock`` with ``-e gpu_host_lock_update=true``.
  - >-
    Packages - TensorFlow 2.20 and later no longer get NumPy 2.6, which breaks their import, through ``as_of`` or your
    own packages.
  - >-
    Packages - Flask before 2.3, ``keras2onnx`` and ``tensorflowjs`` can be imported in a new environment.
  - >-
    Packages - An extra that adds a feature to TensorFlow, such as ``tensorflow[gcs-filesystem]``, is installed. It used
    to be left out silently.
  - >-
    Packages - In a CPU or ROCm environment, ``pip check`` no longer reports TensorFlow as missing, and pip in a virtual
    environment no longer fetches a second one.
  - >-
    Packages - ``conda_env`` can build an export from Anaconda's channels on conda-forge. It drops the build strings,
    and takes the versions of a whole environment as upper limits. To keep the build strings of a file that names
    conda-forge's builds, list conda-forge among its channels.
  - >-
    Packages - In an environment.yml, ``null`` and ``~`` now mean no value, and the merge key ``<<`` works. An
    environment that was named ``null`` keeps that name if you put it in quotes.
  - >-
    Packages - A source package from an index that only ``uv.toml`` or ``UV_INDEX`` names can now be built.
  - >-
    Source builds - A wheel now has machine code for every wanted card in all its kernels.
  - >-
    Source builds - ``tensorflow_build_state: absent`` deletes only the builds and their tools, and leaves other files
    in ``source-builds``.
