---
# Generated from plugins/plugin_utils/_frameworks/tensorflow/role.py by tools/check.py docs.
argument_specs:
  main:
    short_description: TensorFlow environments, verified before they are used
    description: Plans with the C(gpu_host) role, builds each environment beside the one in use, verifies it, and then switches.
      It keeps the loaded NVIDIA driver. C(conda_env_root) sets the folder.
    options:
      tensorflow_version:
        description:
          - V("2.15"), V("2.15.1"), a range such as V(">=2.16,<2.20"), or V(auto) for the newest that works here.
        type: raw
        default: auto
      tensorflow_python:
        description:
          - The environment's Python, as a version or a range, or V(auto) for the newest with a wheel.
        type: raw
        default: auto
      tensorflow_accelerator:
        description:
          - V(cuda), V(rocm), V(cpu), or V(auto), which takes the CPU only where there is no discrete GPU.
        type: raw
        default: auto
      tensorflow_as_of:
        description:
          - A date such as V(2020-06-30). The framework and the pip packages are chosen as they could be on that day.
        type: str
      tensorflow_packages:
        description:
          - Your own pip requirements, resolved together with the framework's. A string is one requirement.
        type: list
        elements: raw
      tensorflow_conda_packages:
        description:
          - Packages from conda-forge, such as V(ffmpeg) or V(graphviz).
        type: list
        elements: raw
      tensorflow_requirements_file:
        description:
          - A requirements.txt, environment.yml or pyproject.toml on the controller. L(Its packages,docs/reference/packages.md)
            are added to the others.
        type: str
      tensorflow_test_command:
        description:
          - A shell command that L(must succeed,docs/reference/verification.md#your-own-packages-and-test) in the environment
            before it is used.
        type: str
      tensorflow_skip_imports:
        description:
          - The packages or modules that the verification does not import, because they cannot be imported by design.
        type: list
        elements: raw
      tensorflow_variables:
        description:
          - Environment variables for the environment's Python.
          - A mapping.
        type: raw
        default: {}
      tensorflow_jupyter_kernel:
        description:
          - Register the environment as the L(Jupyter,docs/how-to/give-researchers-an-environment.md#jupyter) kernel C(gpulab-NAME).
          - A boolean.
        type: raw
        default: false
      tensorflow_state:
        description:
          - V(present), V(absent), or V(latest), which L(upgrades,docs/how-to/upgrade-an-environment.md) to the newest release,
            Python and packages that the other settings allow.
        type: raw
        default: present
      tensorflow_environments:
        description:
          - The environments to build. One that you take off the list is not deleted. Each has a C(name), and may have its
            own C(version), C(python), C(accelerator), C(as_of), C(packages), C(conda_packages), C(requirements_file), C(test_command),
            C(skip_imports), C(variables), C(jupyter_kernel), C(state), C(runtime), C(keras) and C(wheel) in place of the
            variable of that name.
        type: raw
        default:
          - name: tensorflow
      tensorflow_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      tensorflow_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
      tensorflow_check_schedule:
        description:
          - When a L(timer,docs/how-to/monitor-hosts.md) repeats the verification, as systemd's C(OnCalendar) takes it, such
            as V(hourly). It also runs after each boot. V(never) removes the timer. Unset, it stays as it is.
        type: str
      tensorflow_check_metrics:
        description:
          - The file in which the scheduled check leaves its result, for the text-file collector of Prometheus's node exporter.
        type: raw
        default: /var/lib/prometheus/node-exporter/gpulab.prom
      tensorflow_check_rung:
        description:
          - The level of verification for the scheduled check, and for the check that a baked image runs at boot. Unset, O(tensorflow_verify)
            for the scheduled check, and V(compute) for an image.
          - One of V(devices), V(driver), V(libraries), V(listing), V(compute) or V(throughput).
        type: str
      tensorflow_runner_units:
        description:
          - For the playbook C(bake), systemd units that L(start only after the image is verified,docs/how-to/build-a-runner-image.md#when-the-image-starts),
            in addition to those of C(gpu_host_runner_units).
        type: list
        elements: raw
      tensorflow_rollback_name:
        description:
          - The environment that a L(rollback,docs/how-to/upgrade-an-environment.md#roll-back) changes. Unset, the host's
            only one.
        type: str
      tensorflow_rollback_generation:
        description:
          - The generation that a rollback returns to. Unset, the one that was in use before.
          - A whole number.
        type: raw
      tensorflow_runtime:
        description:
          - V(native), or V(container) for a L(vendor's image,docs/how-to/use-an-image-or-a-source-build.md#run-a-vendors-image),
            which Docker runs.
        type: raw
        default: native
      tensorflow_keras:
        description:
          - V(2) makes C(tf.keras) Keras 2 on every release; a plain C(import keras) stays Keras 3 from 2.16. V(3) rules out
            the releases before 2.16.
          - One of V(auto), V(2) or V(3).
        type: raw
        default: auto
      tensorflow_wheel:
        description:
          - 'Which wheel to install: V(published), V(build) for one built L(from source,docs/how-to/use-an-image-or-a-source-build.md#build-from-source),
            or the path of your own wheel on the controller.'
        type: raw
        default: published
  rollback:
    short_description: Return an environment to an earlier generation
    description: It downloads nothing.
    options:
      tensorflow_rollback_name:
        description:
          - The environment that a L(rollback,docs/how-to/upgrade-an-environment.md#roll-back) changes. Unset, the host's
            only one.
        type: str
      tensorflow_rollback_generation:
        description:
          - The generation that a rollback returns to. Unset, the one that was in use before.
          - A whole number.
        type: raw
      tensorflow_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      tensorflow_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
  verify:
    short_description: Verify the TensorFlow environments that are in use, and the plain ones
    description: It installs nothing.
    options:
      tensorflow_verify:
        description:
          - The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is one
            of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).
        type: raw
        default: compute
      tensorflow_verify_user:
        description:
          - Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.
        type: str
