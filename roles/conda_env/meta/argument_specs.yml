---
# Generated from plugins/plugin_utils/_settings/conda_env.py by tools/check.py docs.
argument_specs:
  main:
    short_description: A conda environment that works without activation
    description: Does what M(gpulab.stack.conda_env) does, following the lock if the environment is in it, and sets C(conda_env_result)
      to what the module returns.
    options:
      conda_env_name:
        description:
          - The environment's name, of letters, digits, dots, dashes and underscores. Unset, the name in O(conda_env_file).
        type: str
      conda_env_state:
        description:
          - V(present); V(latest), which L(upgrades,docs/how-to/upgrade-an-environment.md) its packages; or V(absent), which
            fails while a process uses the environment, and keeps people's own work on disk.
        type: raw
        default: present
      conda_env_root:
        description:
          - The folder for environments, tools and caches. Unset, C(/opt/gpulab) for root, and otherwise C(~/.local/share/gpulab).
        type: str
      conda_env_keep:
        description:
          - How many L(generations,docs/explanation/environments.md#generations) of an environment stay after a switch.
          - A whole number.
        type: raw
        default: 2
      conda_env_prune:
        description:
          - Delete the generations beyond O(conda_env_keep) now. In a shared root, old generations are deleted only this way.
          - A boolean.
        type: raw
        default: false
      conda_env_shared_root:
        description:
          - A L(folder that several hosts mount,docs/how-to/give-researchers-an-environment.md#build-once-on-nfs), in which
            each environment is built once.
        type: str
      conda_env_modulefiles:
        description:
          - A folder of Lmod's C(MODULEPATH), which gets the module C(gpulab/NAME).
        type: str
      conda_env_python:
        description:
          - A Python version or range.
        type: str
      conda_env_packages:
        description:
          - Conda packages.
        type: list
        elements: raw
      conda_env_pip:
        description:
          - pip requirements.
        type: list
        elements: raw
      conda_env_constraints:
        description:
          - pip constraints.
        type: list
        elements: raw
      conda_env_channels:
        description:
          - Conda channels to use before conda-forge. Add V(nodefaults) to leave conda-forge out.
        type: list
        elements: raw
      conda_env_file:
        description:
          - An environment.yml on the controller. The packages and channels in the other variables are added to the file's.
        type: str
      conda_env_remote_src:
        description:
          - Look for O(conda_env_file) on the host.
          - A boolean.
        type: raw
        default: false
      conda_env_variables:
        description:
          - Environment variables of the environment. Every user of the host can read them.
          - A mapping.
        type: raw
        default: {}
      conda_env_jupyter_kernel:
        description:
          - Register the environment as the L(Jupyter,docs/how-to/give-researchers-an-environment.md#jupyter) kernel C(gpulab-NAME).
          - A boolean.
        type: raw
        default: false
      conda_env_test_command:
        description:
          - A shell command that L(must succeed,docs/how-to/give-researchers-an-environment.md#environments-without-a-framework)
            in a new build before it is used.
        type: str
      conda_env_skip_imports:
        description:
          - The packages or modules that the verification does not import, because they cannot be imported by design.
        type: list
        elements: raw
      conda_env_environments:
        description:
          - L(Several environments,docs/how-to/give-researchers-an-environment.md#environments-without-a-framework). Leaving
            one out never deletes it. Each has a C(name), and may have its own C(state), C(python), C(packages), C(pip), C(constraints),
            C(channels), C(file), C(remote_src), C(variables), C(jupyter_kernel), C(test_command) and C(skip_imports) in place
            of the variable of that name. With V([]), the playbook C(site) builds none.
        type: raw
      conda_env_shell_init:
        description:
          - V(true) makes C(micromamba activate NAME) work, through C(/etc/profile.d/gpulab.sh) under root and C(~/.bashrc)
            otherwise. V(false) takes that out again. Unset, no shell file is touched.
          - A boolean.
        type: raw
