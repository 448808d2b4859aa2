---
# Types are raw where Ansible's own conversion would split or round a value. The plugins check them.
# The README's tables are generated from this file; a link's address starts at the collection's root.
argument_specs:
  main:
    short_description: A conda environment that works without activation
    description: Calls M(gpulab.stack.conda_env), and sets C(conda_env_result) to what it returns.
    options:
      conda_env_name:
        description: The environment's name, of letters, digits, dots, dashes and underscores. Unset, the name in O(conda_env_file).
        type: raw
      conda_env_state:
        description: V(present), or V(absent), which fails while a process uses the environment, and keeps people's own work on disk.
        type: raw
        default: present
      conda_env_root:
        description: The folder for environments, tools and caches. Unset, C(/opt/gpulab) for root, and otherwise C(~/.local/share/gpulab).
        type: raw
      conda_env_keep:
        description: How many L(generations,docs/environments.md#generations) of an environment stay after a switch.
        type: raw
        default: 2
      conda_env_prune:
        description: Delete the generations beyond O(conda_env_keep) now. In a shared root nothing else does.
        type: raw
        default: false
      conda_env_shared_root:
        description: A L(folder that several hosts mount,docs/shared-root.md), in which each environment is built once.
        type: raw
      conda_env_modulefiles:
        description: A folder of Lmod's C(MODULEPATH), which gets the module C(gpulab/NAME).
        type: raw
      conda_env_python:
        description: A Python version or range.
        type: raw
      conda_env_packages:
        description: Conda packages.
        type: raw
        default: []
      conda_env_pip:
        description: pip requirements.
        type: raw
        default: []
      conda_env_constraints:
        description: pip constraints.
        type: raw
        default: []
      conda_env_channels:
        description: Conda channels to use before conda-forge. Add V(nodefaults) to leave conda-forge out.
        type: raw
        default: []
      conda_env_file:
        description: An environment.yml on the controller. The lists add to it.
        type: raw
      conda_env_remote_src:
        description: Look for O(conda_env_file) on the host.
        type: raw
        default: false
      conda_env_variables:
        description: Environment variables of the environment. Every user of the host can read them.
        type: raw
        default: {}
      conda_env_jupyter_kernel:
        description: Register the environment as the L(Jupyter,docs/jupyter.md) kernel C(gpulab-NAME).
        type: raw
        default: false
      conda_env_shell_init:
        description:
          - V(true) makes C(micromamba activate NAME) work, through C(/etc/profile.d/gpulab.sh) under root and C(~/.bashrc) otherwise.
          - V(false) takes that out again. Unset, no shell file is touched.
        type: raw
