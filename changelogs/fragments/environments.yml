---
breaking_changes:
  - >-
    Under ``--become``, ``conda_env_root``, ``conda_env_shared_root``, ``conda_env_modulefiles`` and Jupyter's folder
    of kernels are refused if another user owns, or can write to, the folder or one above it. The message names that
    folder. Give it to root and run ``chmod go-w`` on it, or choose another.
  - >-
    ``state: absent`` no longer deletes a generation that someone added files to, edited, or made a virtual environment
    from. The run names its folder; delete that yourself when nobody needs it.
  - >-
    ``rollback`` undoes only the latest change, on the hosts that took it. To take another host back as well, run it
    again with ``--limit`` for that host.
security_fixes:
  - >-
    Root no longer runs a ``micromamba`` or ``uv`` that another user could have put under ``conda_env_root``, and
    checks their checksums before each build.
  - >-
    A quote or ``$(...)`` in the value of an environment's variable no longer runs as a command on activation.
    The first run after the upgrade renews the start-up files of existing environments where any of a root's
    environments has variables or uses a GPU, and reports that as a change.
bugfixes:
  - >-
    Pruning keeps and names a generation in which someone added or edited a file, from which a virtual environment was
    made, or whose files a process has open. That includes the generations of release 1.0.0. The report names every
    generation that is deleted.
  - Other people's data under ``conda_env_root`` is never deleted.
  - >-
    A file that was edited in one environment no longer reaches new builds through the cache, and ``verify`` and
    ``rollback`` name it.
  - Two runs that want different contents for one environment both finish.
  - A daemon that a tool starts, such as git's credential cache, no longer holds our locks.
  - >-
    ``PYTHONHASHSEED``, ``PYTHONPATH``, ``LD_PRELOAD`` and the like take effect as an environment's variables, and a
    value outside ASCII works in every locale.
  - >-
    One environment's variables no longer reach another environment's Python that a job starts, and looking for
    TensorFlow with ``find_spec`` no longer loads CUDA.
  - The folder ``generations`` under the root may be a link to another disk.
