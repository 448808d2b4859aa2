---
major_changes:
  - >-
    A lock, or the lock inside a bundle, now goes stale only when your own settings change, also if release 1.0.0 wrote
    it. A new release, constraint, default package or toolkit pin in the catalog no longer does that. A locked package
    that is now known to be faulty is installed with a warning.
minor_changes:
  - The plan of a role has the new key ``lock``, with the path of the lock that it follows, or null.
breaking_changes:
  - >-
    ``gpulab.lock`` is now also looked for beside the inventory and beside your playbook, so a run from another folder
    follows it instead of running unlocked. Two such locks that differ are an error. Delete the one that is out of
    date, or name the right one in ``gpu_host_lock``. Set ``gpu_host_lock`` to ``false`` for a run that must ignore them.
  - >-
    A change to ``gpu_host_catalog`` no longer makes a lock stale. To bring it into the lock, run ``gpulab.stack.lock``
    with ``-e gpu_host_lock_update=true``.
  - >-
    A key that is given twice in an ``environment.yml``, a ``.condarc``, a lock or a setting that is passed as text is
    now refused, where the first value used to be dropped. Merge the two entries that the message names.
bugfixes:
  - lock - it now works from a YAML inventory. It failed with ``cannot represent an object``.
  - Vaulted values and those marked ``!unsafe`` are accepted inside lists and mappings on every supported ansible-core.
  - A module that crashes is reported with its message, instead of ``None``.
  - >-
    conda_env - in an ``environment.yml``, ``null`` and ``~`` now mean no value, and the merge key ``<<`` works. An
    environment that was named ``null`` by mistake keeps that name if you put it in quotes.
  - >-
    ``gpu_host_lock``, ``gpu_host_bundle``, ``gpu_host_lock_export`` and ``gpu_host_record`` no longer take ``0``,
    ``1`` or another of Ansible's booleans for the name of a file.
