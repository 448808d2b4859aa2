"""The settings of the role gpu_host, which every other role heeds too."""

from __future__ import annotations

from ...module_utils._base.errors import StackError
from .._formats import values
from .._formats.mirrors import PRESETS, Mirrors
from . import kinds
from .declaration import EntryPoint, Group, Kind, Setting
from .kinds import BOOLEAN, BOOLEAN_OR_AUTO, TEXT, TEXTS, choice, optional, unparsed


def _boolean_or_names(value: object, what: str) -> bool | list[str]:
    try:
        return values.boolean(value, what)
    except StackError:
        return [name.strip() for each in values.texts(value, what) for name in each.split(",")]


class GpuHost(Group):
    prefix = "gpu_host"
    results = ("gpu_host_result", "gpu_host_doctor_result", "gpu_host_benchmark_result")
    entry_points = {
        "main": EntryPoint(
            "Detect a host's GPUs and plan its stack",
            "Changes nothing. It sets C(ansible_facts.gpulab), and C(gpu_host_result) as M(gpulab.stack.stack_plan) "
            "returns it. It plans what the C(site) playbook would do with the variables of the other roles.",
        ),
        "groups": EntryPoint(
            "Group hosts by their GPUs",
            "It changes nothing on the host, sets C(ansible_facts.gpulab), and adds the host to "
            "L(groups,docs/how-to/use-your-own-playbooks.md#gpu-groups) such as C(gpu_vendor_nvidia) "
            "and C(gpu_model_a100).",
            keys=("catalog",),
        ),
        "doctor": EntryPoint(
            "Say why a host does not use its GPU",
            "It changes nothing, does not fail on what it finds, and sets C(gpu_host_doctor_result).",
            keys=("catalog", "exclude_gpus", "user_scripts", "doctor_interpreters", "doctor_timeout"),
        ),
        "benchmark": EntryPoint(
            "Time a host's idle GPUs",
            "It does not fail on a slow card, and sets C(gpu_host_benchmark_result).",
            keys=(
                "catalog",
                "exclude_gpus",
                "user_scripts",
                "benchmark_interpreter",
                "benchmark_data",
                "benchmark_together",
                "benchmark_seconds",
            ),
        ),
    }

    frameworks = Setting(
        unparsed("raw"),
        "The L(frameworks,docs/reference/frameworks.md) whose roles the playbooks run: any of V(tensorflow), "
        "V(pytorch) and V(jax).",
        default=["tensorflow"],
        planned=True,
    )
    gpus = Setting(
        unparsed("raw"),
        "GPUs to plan for in place of the detected ones, each a name (V(A100)), a PCI id (V(10de:2204)), an "
        "address (V(0000:01:00.0)) or a cloud's instance type (V(g5.xlarge)). Other cards are hidden from the "
        "environments.",
        planned=True,
    )
    exclude_gpus = Setting(
        TEXTS,
        "GPUs to leave out of the plan and hide from the environments, each a name, a PCI id or an address. An "
        "entry that matches no card of a host is ignored.",
        default=[],
        planned=True,
    )
    accept_gpus = Setting(
        BOOLEAN,
        "Go on although a card that was verified on this host is gone, and forget that card. Give it once, with C(-e).",
        default=False,
        planned=True,
    )
    same_versions = Setting(
        BOOLEAN,
        "Give each environment L(one release and one "
        "Python,docs/how-to/keep-hosts-identical.md#use-one-release-on-all-hosts) on all hosts of the run, the newest "
        "that suit them all.",
        default=False,
    )
    catalog = Setting(
        unparsed("dict"), "Your own L(catalog rows,docs/reference/catalog.md), by table.", default={}, planned=True
    )
    mirrors = Setting(
        unparsed("dict"),
        "L(Mirrors,docs/how-to/work-offline.md#use-mirrors), by source. Each is an address, or has C(url), C(key_url) "
        "and C(fingerprint).",
        default={},
    )
    mirror_preset = Setting(
        choice(*PRESETS),
        "A public mirror site, V(tuna) or V(aliyun). It is used for each source that it carries, unless "
        "O(gpu_host_mirrors) names another.",
        default="none",
    )
    bundle = Setting(
        kinds.FOLDER_ON_CONTROLLER,
        "A L(bundle,docs/how-to/work-offline.md#install-from-a-bundle) on the controller, which the playbook C(bundle) "
        "fills and the roles install from.",
    )
    lock = Setting(
        Kind(values.path_or_switch),
        "The L(lock,docs/how-to/keep-hosts-identical.md) on the controller, or V(false) for none. Unset, "
        "C(gpulab.lock) in the working directory or beside the inventory or your playbook, if it exists.",
    )
    lock_update = Setting(
        Kind(_boolean_or_names, "raw"),
        "For the playbook C(lock), V(true) or the names of the environments that move to newer releases.",
        default=False,
    )
    lock_export = Setting(
        kinds.FOLDER_ON_CONTROLLER,
        "A folder on the controller, in which the playbook C(lock) also writes pylock.toml and conda's explicit list.",
    )
    reboot = Setting(
        BOOLEAN,
        "Allow a driver role to L(reboot,docs/how-to/upgrade-a-driver.md#reboots) an idle host where reloading the "
        "modules is not enough.",
        default=False,
    )
    reboot_timeout = Setting(kinds.SECONDS, "How long a host may take to come back from a reboot.", default="30m")
    wait = Setting(
        kinds.SECONDS,
        "How long a driver role waits for a L(busy host,docs/how-to/upgrade-a-driver.md#busy-hosts), in seconds or as "
        "V(30m) or V(2h).",
        default=0,
    )
    idle_command = Setting(
        optional(kinds.SHELL_SCRIPT),
        "A shell command, run on the host as root. The host is busy unless it exits with 0.",
    )
    slurm = Setting(
        BOOLEAN,
        "The host is a L(Slurm,docs/how-to/upgrade-a-driver.md) node. It is drained for a change of driver and resumed "
        "once it is verified, and the scheduled check gives way to jobs and can be used as Slurm's health check.",
        default=False,
    )
    before_disruption = Setting(
        optional(TEXT),
        "A file of your own tasks, run before a loaded driver is taken away, for example to L(drain a "
        "node,docs/how-to/upgrade-a-driver.md#other-schedulers) of another scheduler.",
    )
    after_disruption = Setting(
        optional(TEXT),
        "A file of your own tasks, run once the host is verified after a disruption, for example to resume that node.",
    )
    user_scripts = Setting(
        BOOLEAN_OR_AUTO,
        "Whether the doctor and the benchmark run L(users' shell files and conda's activation "
        "scripts,docs/explanation/security.md#users-shell-files). V(auto) runs them so that they cannot change the "
        "user's home, V(true) without that protection, and V(false) not at all.",
        default="auto",
    )
    doctor_interpreters = Setting(
        kinds.PATHS_ON_HOST,
        "Pythons, or their environments' folders, for the L(doctor,docs/how-to/mend-a-broken-host.md) to examine in "
        "place of those that it finds.",
        default=[],
    )
    doctor_timeout = Setting(
        kinds.TIME_LIMIT,
        "How long a Python that is being examined may take for one step, such as importing its framework, before it "
        "counts as hung.",
        default="2m",
    )
    benchmark_interpreter = Setting(
        optional(kinds.PATH_ON_HOST),
        "The Python, or its environment's folder, that the "
        "L(benchmark,docs/how-to/mend-a-broken-host.md#find-a-slow-card) runs. Unset, an environment that the "
        "collection built, or else the best Python that the benchmark finds.",
    )
    benchmark_data = Setting(
        optional(kinds.PATH_ON_HOST),
        "CIFAR-10 on the host, as its archive or its folder, to train on in place of generated images.",
    )
    benchmark_together = Setting(BOOLEAN, "Also train on all of a host's idle GPUs at once.", default=False)
    benchmark_seconds = Setting(
        kinds.TIME_LIMIT, "How long each measurement runs on each device, after its warm-up.", default=3
    )

    def download_sources(self) -> Mirrors:
        """The mirrors, with the preset's for the sources that they leave out."""
        return Mirrors(self.mirrors.value, self.mirror_preset)
