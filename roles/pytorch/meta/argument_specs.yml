---
# Generated from plugins/plugin_utils/_frameworks/pytorch/role.py by tools/check.py docs.
argument_specs:
  main:
    short_description: PyTorch environments, verified before they are used
    description: Plans with the C(gpu_host) role, builds each environment beside the one in use, verifies it, and then switches.
      It keeps the loaded NVIDIA driver. C(conda_env_root) sets the folder.
    options:
      pytorch_version:
        description:
          - V("2.8"), V("2.7.1"), a range such as V(">=2.6,<2.9"), or V(auto) for the newest that works here.
        type: raw
        default: auto
      pytorch_python:
        description:
          - The environment's Python, as a version or a range, or V(auto) for the newest with a wheel.
        type: raw
        default: auto
      pytorch_accelerator:
        description:
          - V(cuda), V(rocm), V(cpu), or V(auto), which takes the CPU only where there is no discrete GPU.
        type: raw
        default: auto
      pytorch_as_of:
        description:
          - A date such as V(2020-06-30). The framework and the pip packages are chosen as they could be on that day.
        type: str
      pytorch_packages:
        description:
          - Your own pip requirements, resolved together with the framework's. A string is one requirement.
        type: list
        elements: raw
      pytorch_conda_packages:
        description:
          - Packages from conda-forge, such as V(ffmpeg) or V(graphviz).
        type: list
        elements: raw
      pytorch_requirements_file:
        description:
          - A requirements.txt, environment.yml or pyproject.toml on the controller. L(Its packages,docs/reference/packages.md)
            are added to the others.
        type: str
      pytorch_test_command:
        description:
          - A shell command that L(must succeed,docs/reference/verification.md#your-own-packages-and-test) in the environment
            before it is used.
        type: str
      pytorch_skip_imports:
        description:
          - The packages or modules that the verification does not import, because they cannot be imported by design.
        type: list
        elements: raw
      pytorch_variables:
        description:
          - Environment variables for the environment's Python.
          - A mapping.
        type: raw
        default: {}
      pytorch_jupyter_kernel:
        description:
          - Register the environment as the L(Jupyter,docs/how-to/give-researchers-an-environment.md#jupyter) kernel C(gpulab-NAME).
          - A boolean.
        type: raw
        default: false
      pytorch_state:
        description:
          - V(present), V(absent), or V(latest), which L(upgrades,docs/how-to/upgrade-an-environment.md) to the newest release,
            Python and packages that the other settings allow.
        type: raw
        default: present
      pytorch_environments:
        description:
          - The environments to build. One that you take off the list is not deleted. Each has a C(name), and may have its
            own C(version), C(python), C(accelerator), C(as_of), C(packages), C(conda_packages), C(requirements_file), C(test_command),
            C(skip_imports), C(variables), C(jupyter_kernel), C(state) and C(variant) in place of the variable of that name.
        type: raw
        default:
          - name: pytorch
      pytorch_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      pytorch_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
      pytorch_check_schedule:
        description:
          - When a L(timer,docs/how-to/monitor-hosts.md) repeats the verification, as systemd's C(OnCalendar) takes it, such
            as V(hourly). It also runs after each boot. V(never) removes the timer. Unset, it stays as it is.
        type: str
      pytorch_check_metrics:
        description:
          - The file in which the scheduled check leaves its result, for the text-file collector of Prometheus's node exporter.
        type: raw
        default: /var/lib/prometheus/node-exporter/gpulab.prom
      pytorch_check_rung:
        description:
          - The level of verification for the scheduled check, and for the check that a baked image runs at boot. Unset, O(pytorch_verify)
            for the scheduled check, and V(compute) for an image.
          - One of V(devices), V(driver), V(libraries), V(listing), V(compute) or V(throughput).
        type: str
      pytorch_runner_units:
        description:
          - For the playbook C(bake), systemd units that L(start only after the image is verified,docs/how-to/build-a-runner-image.md#when-the-image-starts),
            in addition to those of C(gpu_host_runner_units).
        type: list
        elements: raw
      pytorch_rollback_name:
        description:
          - The environment that a L(rollback,docs/how-to/upgrade-an-environment.md#roll-back) changes. Unset, the host's
            only one.
        type: str
      pytorch_rollback_generation:
        description:
          - The generation that a rollback returns to. Unset, the one that was in use before.
          - A whole number.
        type: raw
      pytorch_variant:
        description:
          - The build, by PyTorch's own label such as V(cu126) or V(rocm7.2). V(auto) takes the best for the host.
        type: raw
        default: auto
  rollback:
    short_description: Return an environment to an earlier generation
    description: It downloads nothing.
    options:
      pytorch_rollback_name:
        description:
          - The environment that a L(rollback,docs/how-to/upgrade-an-environment.md#roll-back) changes. Unset, the host's
            only one.
        type: str
      pytorch_rollback_generation:
        description:
          - The generation that a rollback returns to. Unset, the one that was in use before.
          - A whole number.
        type: raw
      pytorch_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      pytorch_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
  verify:
    short_description: Verify the PyTorch environments that are in use, and the plain ones
    description: It installs nothing.
    options:
      pytorch_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      pytorch_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
