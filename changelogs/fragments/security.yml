---
breaking_changes:
  - >-
    Security - Root now refuses a folder if another user owns or can write to it, or to a folder above it. That covers
    ``conda_env_root``, ``conda_env_modulefiles``, Jupyter's folder of kernels, and the folders of toolkits, ROCm,
    source builds, the scheduled check and ``bake``. A ``conda_env_shared_root`` may be writable only by its owner and
    root. Give the folder that the message names to root and run ``chmod go-w`` on it, or choose another.
  - >-
    Security - A requirement's ``--hash`` options, and a ``#sha256=`` at the end of its URL, are now checked, where they
    used to be ignored. An environment whose requirements have ``--hash`` is rebuilt once. If that fails, correct the
    hash, or add that of the file that the host needs. A hash must be SHA-256.
  - >-
    Security - A requirement with a token in its URL, such as ``?private_token=``, and a conda package or channel with a
    password are refused, because every user of the host could read them. Put the login in the host's ``~/.netrc``. Also
    revoke such a token, since the generations and locks that 1.0.0 wrote still hold it.
  - >-
    Security - Under root, source packages and TensorFlow's source builds now run under an unused user id in place of
    ``nobody``. If only ``nobody`` could read a local source package, a folder in ``find-links`` or a toolchain, make it
    readable for all users.
  - >-
    Security - Of the ``UV_`` and ``PIP_`` variables, the build of a source package gets only those that choose indexes,
    versions and build options. Git's ``insteadOf`` rules no longer apply while requirements are resolved, so write the
    real address in the requirement. Git's credential helpers still supply logins.
  - >-
    Security - In shells other than sh, bash and zsh, ``conda activate`` and ``micromamba activate`` now set only those
    variables of an environment that have a name in capitals and a value without spaces or quotes. Its Python still gets
    them all. If another program needs one of the others in such a shell, set it there yourself.
  - >-
    Security - ``gpu_host_user_scripts`` now defaults to ``auto``. The doctor and the benchmark still run users' shell
    files and activation scripts, but those can no longer change the user's home. On a host that cannot enforce this
    they are not run, and the report says so. Set ``gpu_host_user_scripts: true`` to run them unprotected, as before.
minor_changes:
  - >-
    Root folder - It has a new folder, ``venv-links``, to which every user can add a link, as to ``/tmp``. Virtual
    environments register there, so that the generation under them is not deleted.
security_fixes:
  - >-
    Credentials - The code of source packages, and pip inside a container image, no longer get root's ``.netrc`` or
    ``uv.toml``, or the password of a mirror, an index or a proxy. The run adds the login to their downloads itself, so
    private indexes and repositories work as before. If you built packages that you do not trust with 1.0.0, change
    those passwords.
  - >-
    Credentials - Under root, no process or file of a source package's build outlives it, and other services that run as
    ``nobody`` can no longer read its files. What a killed run left in ``/tmp`` is removed, including the copies of
    ``.netrc`` that 1.0.0 left.
  - >-
    Credentials - Under root, ``tensorflow_build`` no longer sees the password of the site's proxy. Verification inside
    a container no longer gets the proxy passwords in Docker's ``config.json``.
  - >-
    Credentials - The doctor and the benchmark no longer pass variables that hold credentials to the environments that
    they examine.
  - >-
    Credentials - Messages and ``--diff`` hide tokens in a URL's query, passwords in an included file's address, and the
    values of ``variables`` with names such as ``HF_TOKEN``.
  - >-
    Credentials - If a task of yours with ``no_log`` fails in ``gpu_host_before_disruption`` or
    ``gpu_host_after_disruption``, the report no longer shows its message.
  - >-
    Environments - A quote or ``$(...)`` in the value of an environment's variable no longer runs as a command on
    activation. The first run after the upgrade renews the start-up files of existing environments, if any environment
    in their root folder sets variables or uses a GPU, and reports that as a change.
  - >-
    Environments - A ``uv.toml`` or ``pyproject.toml`` that another user put in ``/tmp`` can no longer choose the
    package index.
  - >-
    Root - Root no longer runs programs from, writes in, or starts a container from a folder that another user can
    change. In particular, it runs no ``micromamba`` or ``uv`` that another user put under ``conda_env_root``, and
    checks their checksums before each build.
  - >-
    Root - Installing a wheel no longer runs its ``.pth`` files as root.
  - >-
    Root - The scheduled check no longer follows a link with which the exporter's user could make root write elsewhere.
    A host gets this fix when you run ``site`` with ``tensorflow_check_schedule`` set.
  - >-
    Root - A package that the host's ``uv.toml`` lists under ``no-binary`` is refused. uv used to build it with the
    installing user's rights and credentials.
