---
# Generated from plugins/plugin_utils/_settings/gpu_host.py by tools/check.py docs.
argument_specs:
  main:
    short_description: Detect a host's GPUs and plan its stack
    description: Changes nothing. It sets C(ansible_facts.gpulab), and C(gpu_host_result) as M(gpulab.stack.stack_plan) returns
      it. It plans what the C(site) playbook would do with the variables of the other roles.
    options:
      gpu_host_frameworks:
        description:
          - 'The L(frameworks,docs/reference/frameworks.md) whose roles the playbooks run: any of V(tensorflow), V(pytorch)
            and V(jax).'
        type: raw
        default:
          - tensorflow
      gpu_host_gpus:
        description:
          - GPUs to plan for in place of the detected ones, each a name (V(A100)), a PCI id (V(10de:2204)), an address (V(0000:01:00.0))
            or a cloud's instance type (V(g5.xlarge)). Other cards are hidden from the environments.
        type: raw
      gpu_host_exclude_gpus:
        description:
          - GPUs to leave out of the plan and hide from the environments, each a name, a PCI id or an address. An entry that
            matches no card of a host is ignored.
        type: list
        elements: raw
      gpu_host_accept_gpus:
        description:
          - Go on although a card that was verified on this host is gone, and forget that card. Give it once, with C(-e).
          - A boolean.
        type: raw
        default: false
      gpu_host_same_versions:
        description:
          - Give each environment L(one release and one Python,docs/how-to/keep-hosts-identical.md#use-one-release-on-all-hosts)
            on all hosts of the run, the newest that suit them all.
          - A boolean.
        type: raw
        default: false
      gpu_host_catalog:
        description:
          - Your own L(catalog rows,docs/reference/catalog.md), by table.
          - A mapping.
        type: raw
        default: &id001 {}
      gpu_host_mirrors:
        description:
          - L(Mirrors,docs/how-to/work-offline.md#use-mirrors), by source. Each is an address, or has C(url), C(key_url) and
            C(fingerprint).
          - A mapping.
        type: raw
        default: {}
      gpu_host_mirror_preset:
        description:
          - A public mirror site, V(tuna) or V(aliyun). It is used for each source that it carries, unless O(gpu_host_mirrors)
            names another.
          - One of V(none), V(tuna) or V(aliyun).
        type: raw
        default: none
      gpu_host_bundle:
        description:
          - A L(bundle,docs/how-to/work-offline.md#install-from-a-bundle) on the controller, which the playbook C(bundle)
            fills and the roles install from.
        type: str
      gpu_host_lock:
        description:
          - The L(lock,docs/how-to/keep-hosts-identical.md) on the controller, or V(false) for none. Unset, C(gpulab.lock)
            in the working directory or beside the inventory or your playbook, if it exists.
        type: str
      gpu_host_lock_update:
        description:
          - For the playbook C(lock), V(true) or the names of the environments that move to newer releases.
        type: raw
        default: false
      gpu_host_lock_export:
        description:
          - A folder on the controller, in which the playbook C(lock) also writes pylock.toml and conda's explicit list.
        type: str
      gpu_host_reboot:
        description:
          - Allow a driver role to L(reboot,docs/how-to/upgrade-a-driver.md#reboots) an idle host where reloading the modules
            is not enough.
          - A boolean.
        type: raw
        default: false
      gpu_host_reboot_timeout:
        description:
          - How long a host may take to come back from a reboot.
        type: raw
        default: 30m
      gpu_host_wait:
        description:
          - How long a driver role waits for a L(busy host,docs/how-to/upgrade-a-driver.md#busy-hosts), in seconds or as V(30m)
            or V(2h).
        type: raw
        default: 0
      gpu_host_idle_command:
        description:
          - A shell command, run on the host as root. The host is busy unless it exits with 0.
        type: str
      gpu_host_slurm:
        description:
          - The host is a L(Slurm,docs/how-to/upgrade-a-driver.md) node. It is drained for a change of driver and resumed
            once it is verified, and the scheduled check gives way to jobs and can be used as Slurm's health check.
          - A boolean.
        type: raw
        default: false
      gpu_host_before_disruption:
        description:
          - A file of your own tasks, run before a loaded driver is taken away, for example to L(drain a node,docs/how-to/upgrade-a-driver.md#other-schedulers)
            of another scheduler.
        type: str
      gpu_host_after_disruption:
        description:
          - A file of your own tasks, run once the host is verified after a disruption, for example to resume that node.
        type: str
      gpu_host_user_scripts:
        description:
          - Whether the doctor and the benchmark run L(users' shell files and conda's activation scripts,docs/explanation/security.md#users-shell-files).
            V(auto) runs them so that they cannot change the user's home, V(true) without that protection, and V(false) not
            at all.
        type: raw
        default: auto
      gpu_host_doctor_interpreters:
        description:
          - Pythons, or their environments' folders, for the L(doctor,docs/how-to/mend-a-broken-host.md) to examine in place
            of those that it finds.
        type: list
        elements: raw
      gpu_host_doctor_timeout:
        description:
          - How long a Python that is being examined may take for one step, such as importing its framework, before it counts
            as hung.
        type: raw
        default: 2m
      gpu_host_benchmark_interpreter:
        description:
          - The Python, or its environment's folder, that the L(benchmark,docs/how-to/mend-a-broken-host.md#find-a-slow-card)
            runs. Unset, an environment that the collection built, or else the best Python that the benchmark finds.
        type: str
      gpu_host_benchmark_data:
        description:
          - CIFAR-10 on the host, as its archive or its folder, to train on in place of generated images.
        type: str
      gpu_host_benchmark_together:
        description:
          - Also train on all of a host's idle GPUs at once.
          - A boolean.
        type: raw
        default: false
      gpu_host_benchmark_seconds:
        description:
          - How long each measurement runs on each device, after its warm-up.
        type: raw
        default: 3
  groups:
    short_description: Group hosts by their GPUs
    description: It changes nothing on the host, sets C(ansible_facts.gpulab), and adds the host to L(groups,docs/how-to/use-your-own-playbooks.md#gpu-groups)
      such as C(gpu_vendor_nvidia) and C(gpu_model_a100).
    options:
      gpu_host_catalog:
        description:
          - Your own L(catalog rows,docs/reference/catalog.md), by table.
          - A mapping.
        type: raw
        default: *id001
  doctor:
    short_description: Say why a host does not use its GPU
    description: It changes nothing, does not fail on what it finds, and sets C(gpu_host_doctor_result).
    options:
      gpu_host_catalog:
        description:
          - Your own L(catalog rows,docs/reference/catalog.md), by table.
          - A mapping.
        type: raw
        default: *id001
      gpu_host_exclude_gpus:
        description:
          - GPUs to leave out of the plan and hide from the environments, each a name, a PCI id or an address. An entry that
            matches no card of a host is ignored.
        type: list
        elements: raw
      gpu_host_user_scripts:
        description:
          - Whether the doctor and the benchmark run L(users' shell files and conda's activation scripts,docs/explanation/security.md#users-shell-files).
            V(auto) runs them so that they cannot change the user's home, V(true) without that protection, and V(false) not
            at all.
        type: raw
        default: auto
      gpu_host_doctor_interpreters:
        description:
          - Pythons, or their environments' folders, for the L(doctor,docs/how-to/mend-a-broken-host.md) to examine in place
            of those that it finds.
        type: list
        elements: raw
      gpu_host_doctor_timeout:
        description:
          - How long a Python that is being examined may take for one step, such as importing its framework, before it counts
            as hung.
        type: raw
        default: 2m
  benchmark:
    short_description: Time a host's idle GPUs
    description: It does not fail on a slow card, and sets C(gpu_host_benchmark_result).
    options:
      gpu_host_catalog:
        description:
          - Your own L(catalog rows,docs/reference/catalog.md), by table.
          - A mapping.
        type: raw
        default: *id001
      gpu_host_exclude_gpus:
        description:
          - GPUs to leave out of the plan and hide from the environments, each a name, a PCI id or an address. An entry that
            matches no card of a host is ignored.
        type: list
        elements: raw
      gpu_host_user_scripts:
        description:
          - Whether the doctor and the benchmark run L(users' shell files and conda's activation scripts,docs/explanation/security.md#users-shell-files).
            V(auto) runs them so that they cannot change the user's home, V(true) without that protection, and V(false) not
            at all.
        type: raw
        default: auto
      gpu_host_benchmark_interpreter:
        description:
          - The Python, or its environment's folder, that the L(benchmark,docs/how-to/mend-a-broken-host.md#find-a-slow-card)
            runs. Unset, an environment that the collection built, or else the best Python that the benchmark finds.
        type: str
      gpu_host_benchmark_data:
        description:
          - CIFAR-10 on the host, as its archive or its folder, to train on in place of generated images.
        type: str
      gpu_host_benchmark_together:
        description:
          - Also train on all of a host's idle GPUs at once.
          - A boolean.
        type: raw
        default: false
      gpu_host_benchmark_seconds:
        description:
          - How long each measurement runs on each device, after its warm-up.
        type: raw
        default: 3
