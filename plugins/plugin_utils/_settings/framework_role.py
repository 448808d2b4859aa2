"""The settings that the role of every framework has. ROLE in a description stands for the role's name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import ClassVar, Literal

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._contracts.choices import Accelerator
from ...module_utils._contracts.verification_requests import DEFAULT_METRICS
from .._formats import values
from . import kinds
from .declaration import EntryPoint, Group, Kind, Setting
from .kinds import BOOLEAN, TEXT, Unparsed, choice, optional, unparsed


def _calendar(value: object, what: str) -> str:
    """A time as systemd's OnCalendar takes it, or `never`."""
    if values.switch(value) is False:
        return "never"
    if isinstance(value, int):  # YAML reads 14:30 as 870.
        raise StackError(
            f"{what} cannot be {value}. Give hourly, daily or never, or a time in quotes, such as '14:30'."
        )
    when = values.text(value, what)
    return when.lower() if when.isalpha() else when  # Only a time zone's case matters.


def _metrics_file(value: object, what: str) -> str:
    path = values.text(value, what)
    if not (path.startswith("/") and path.endswith(".prom")):
        raise StackError(
            f"{what} cannot be '{path}'. Give a full path that ends in .prom, since the node exporter reads no "
            "other file."
        )
    return path


def version_setting(minor: str, release: str, several: str) -> Setting[Unparsed]:
    """The setting `version`, with a framework's own examples."""
    return Setting(
        unparsed("str"),
        f'V("{minor}"), V("{release}"), a range such as V("{several}"), or V(auto) for the newest that works here.',
        default="auto",
        planned=True,
    )


class FrameworkRole(Group):
    """A subclass gives its `prefix` and `title`. Its result, entry points and default environment follow from those."""

    title: ClassVar[str] = ""
    aliases: ClassVar[Sequence[str]] = ()  # What else people call the framework, in lower case.

    def __init_subclass__(cls) -> None:
        cls.results = (cls.variable("result"),)
        cls.entry_points = {
            "main": EntryPoint(
                f"{cls.title} environments, verified before they are used",
                "Plans with the C(gpu_host) role, builds each environment beside the one in use, verifies it, and then "
                "switches. It keeps the loaded NVIDIA driver. C(conda_env_root) sets the folder.",
            ),
            "rollback": EntryPoint(
                "Return an environment to an earlier generation",
                "It downloads nothing.",
                keys=("rollback_name", "rollback_generation", "verify", "verify_user"),
            ),
            "verify": EntryPoint(
                f"Verify the {cls.title} environments that are in use, and the plain ones",
                "It installs nothing.",
                keys=("verify", "verify_user"),
            ),
        }
        own = listing(f"C({key})" for key in cls.environment_keys())
        environments = Setting(
            unparsed("raw"),
            "The environments to build. One that you take off the list is not deleted. Each has a C(name), and may "
            f"have its own {own} in place of the variable of that name.",
            default=[{"name": cls.prefix}],
            planned=True,
        )
        environments.__set_name__(cls, "environments")
        cls.environments = environments

    @classmethod
    def environment_keys(cls) -> list[str]:
        """The settings that an entry of the list of environments may have its own value for."""
        return [key for key, setting in cls.declared().items() if setting.planned and key != "environments"]

    version = version_setting("1.2", "1.2.3", ">=1.2,<2")
    python = Setting(
        kinds.PYTHON_RANGE,
        "The environment's Python, as a version or a range, or V(auto) for the newest with a wheel.",
        default="auto",
        planned=True,
    )
    accelerator: Setting[Literal["auto"] | Accelerator] = Setting(
        choice("auto", "cuda", "rocm", "cpu"),
        "V(cuda), V(rocm), V(cpu), or V(auto), which takes the CPU only where there is no discrete GPU.",
        default="auto",
        planned=True,
    )
    as_of = Setting(
        optional(kinds.DATE),
        "A date such as V(2020-06-30). The framework and the pip packages are chosen as they could be on that day.",
        planned=True,
    )
    packages = Setting(
        kinds.PIP_REQUIREMENTS,
        "Your own pip requirements, resolved together with the framework's. A string is one requirement.",
        default=[],
        planned=True,
    )
    conda_packages = Setting(
        kinds.CONDA_PACKAGES, "Packages from conda-forge, such as V(ffmpeg) or V(graphviz).", default=[], planned=True
    )
    requirements_file = Setting(
        optional(kinds.FILE_NAME),
        "A requirements.txt, environment.yml or pyproject.toml on the controller. "
        "L(Its packages,docs/reference/packages.md) are added to the others.",
        planned=True,
    )
    test_command = Setting(
        optional(kinds.SHELL_COMMAND),
        "A shell command that L(must succeed,docs/reference/verification.md#your-own-packages-and-test) in the "
        "environment before it is used.",
        planned=True,
    )
    skip_imports = Setting(
        kinds.PACKAGE_NAMES,
        "The packages or modules that the verification does not import, because they cannot be imported by design.",
        default=[],
        planned=True,
    )
    variables = Setting(
        kinds.PROCESS_VARIABLES, "Environment variables for the environment's Python.", default={}, planned=True
    )
    jupyter_kernel = Setting(
        BOOLEAN,
        "Register the environment as the L(Jupyter,docs/how-to/give-researchers-an-environment.md#jupyter) kernel "
        "C(gpulab-NAME).",
        default=False,
        planned=True,
    )
    state = Setting(
        kinds.ENVIRONMENT_STATE,
        "V(present), V(absent), or V(latest), which L(upgrades,docs/how-to/upgrade-an-environment.md) to the newest "
        "release, Python and packages that the other settings allow.",
        default="present",
        planned=True,
    )
    environments = Setting(unparsed("raw"), "Each subclass gets its own.", planned=True)
    verify = Setting(
        kinds.RUNG,
        "The L(level of verification,docs/reference/verification.md), or rung, that an environment must pass. It is "
        "one of V(devices), V(driver), V(libraries), V(listing), V(compute) and V(throughput).",
        default="compute",
    )
    verify_user = Setting(
        optional(TEXT),
        "Who runs the verification. Unset, C(nobody) when run as root, and otherwise the connecting user.",
    )
    check_schedule = Setting(
        optional(Kind(_calendar)),
        "When a L(timer,docs/how-to/monitor-hosts.md) repeats the verification, as systemd's C(OnCalendar) "
        "takes it, such as V(hourly). It also runs after each boot. V(never) removes the timer. Unset, it stays as "
        "it is.",
    )
    check_metrics = Setting(
        Kind(_metrics_file),
        "The file in which the scheduled check leaves its result, for the text-file collector of Prometheus's node "
        "exporter.",
        default=DEFAULT_METRICS,
    )
    check_rung = Setting(
        optional(kinds.RUNG),
        "The level of verification for the scheduled check, and for the check that a baked image runs at boot. Unset, "
        "O(ROLE_verify) for the scheduled check, and V(compute) for an image.",
    )
    runner_units = Setting(
        kinds.RUNNER_UNITS,
        "For the playbook C(bake), systemd units that L(start only after the image is "
        "verified,docs/how-to/build-a-runner-image.md#when-the-image-starts), in addition to those of "
        "C(gpu_host_runner_units).",
        default=[],
    )
    rollback_name = Setting(
        optional(kinds.ENVIRONMENT_NAME),
        "The environment that a L(rollback,docs/how-to/upgrade-an-environment.md#roll-back) changes. Unset, the host's "
        "only one.",
    )
    rollback_generation = Setting(
        optional(kinds.INTEGER), "The generation that a rollback returns to. Unset, the one that was in use before."
    )
