---
breaking_changes:
  - >-
    Playbooks - Many messages are reworded, and the playbooks print the cause of a failure only in the report, unless
    you give ``-v``. If a script of yours matches on their text, have it read the codes in the JSON report, which
    ``gpu_host_report`` writes.
  - >-
    Playbooks - Variables of the new roles, such as ``pytorch_version`` or ``jax_packages``, get a warning unless
    ``gpu_host_frameworks`` lists their framework. If your inventory already uses such a name for something else, rename
    it.
  - >-
    Playbooks - A ``gpu_host_targets`` that refers to an undefined variable now stops the run, where it used to select
    every host. Define the variable, or give ``all``.
minor_changes:
  - >-
    Playbooks - A run with nothing to change makes one call to each host, and one more where the collection manages its
    driver. The playbooks no longer print skipped tasks for what a host does not have, and a long step says how far it
    is at least every 30 seconds. The controller keeps the collection's bytecode in ``~/.cache/gpulab/bytecode``.
  - >-
    Playbooks - The role ``gpu_host`` with ``tasks_from: groups`` adds each host to groups by its GPUs' vendor, model
    and capability, such as ``gpu_vendor_nvidia`` and ``gpu_model_a100``. ``gpu_facts`` returns their names as
    ``gpu_groups``.
  - >-
    Playbooks - Every boolean setting takes all of Ansible's spellings, such as ``y`` and ``t``, and
    each variable's description in ``ansible-doc -t role`` names its type and choices.
  - >-
    Playbooks - The report says what to check when a host cannot be reached, and names a task of yours that failed. It
    also names the Keras back end that trained, and its JSON lists each environment's imports. The HTML page leaves out
    columns that are empty for every host.
bugfixes:
  - >-
    Playbooks - The report no longer calls an environment "staged" that went into use while another one's build failed.
  - >-
    Playbooks - The collection's archive now has ``tools/quickstart.py``, so the README's first command works without a
    clone.
  - >-
    Playbooks - Vaulted values and those marked ``!unsafe`` are accepted inside lists and mappings on every supported
    ansible-core.
  - >-
    Playbooks - ``gpu_host_lock``, ``gpu_host_bundle``, ``gpu_host_lock_export`` and ``gpu_host_record`` no longer take
    ``0``, ``1`` or another of Ansible's booleans for the name of a file.
  - >-
    Playbooks - A module that crashes is reported with its message, instead of ``None``.
  - >-
    Playbooks - ``site --check`` no longer prints the plan twice, and says when Docker would be restarted.
  - >-
    Playbooks - The report shows the cards of ``gpu_host_gpus``, where it used to say that the host had no GPU.
