"""The settings of the playbooks. They belong to no role, and hold for the whole run."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Literal

from ...module_utils._base.errors import StackError
from .._formats import values
from . import kinds
from .declaration import Group, Kind, Setting
from .kinds import choice, optional, unparsed

REPORT_KINDS = {".json": "json", ".xml": "junit", ".html": "html", ".htm": "html"}
# As GitHub's svc.sh and `gitlab-runner install` name them.
USUAL_RUNNERS = ["actions.runner.*.service", "gitlab-runner.service"]
_AFTER_A_FILE = "|".join(f"(?<={re.escape(suffix)})" for suffix in REPORT_KINDS)


def _batch_sizes(value: object, what: str) -> list[str]:
    """As `serial` takes them. To it 0 means every host at once, which nobody should get by accident."""
    sizes = values.texts(value, what)
    for size in sizes:
        if not re.fullmatch("[1-9][0-9]{0,5}%?", size):
            raise StackError(
                f"{what} cannot be '{size}'. Give a number of hosts (at least 1), a percentage such as 25%, or a list "
                "such as [1, 25%]."
            )
    return sizes or _batch_sizes(Playbooks.batch.default, what)


def _gpu_count(value: object, what: str) -> int:
    count = values.integer(value, what)
    if count < 1:
        raise StackError(f"{what} cannot be {count}. Give a number from 1, or leave it unset.")
    return count


def is_report_file(path: Path) -> bool:
    return path.suffix.lower() in REPORT_KINDS and not os.path.isdir(path)


def _report_places(value: object, what: str) -> list[Path]:
    between = re.compile(rf"(?:{_AFTER_A_FILE})\s*,\s*", re.IGNORECASE)
    return [_report_place(name, what) for each in values.texts(value, what) for name in between.split(each) if name]


def _report_place(name: str, what: str) -> Path:
    path = Path(os.path.realpath(os.path.expanduser(name)))
    is_file = is_report_file(path)
    unknown = re.fullmatch(r"\.[A-Za-z]+", path.suffix) and not (is_file or name.endswith("/") or path.is_dir())
    if unknown or values.switch(name) is not None or name.lower() in ("json", "xml", "junit", "html"):
        raise StackError(f"{what} cannot be '{name}'. Name a .json, .xml or .html file, or a folder that ends in /.")
    start = path.parent if is_file else path
    nearest = next(each for each in (start, *start.parents) if os.path.exists(each))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise StackError(
            f"{what} names {path}, but {nearest} is not a folder that you can write to. Name another place."
        )
    return path


class Playbooks(Group):
    prefix = "gpu_host"

    targets = Setting(
        unparsed("raw"),
        "A host pattern. An empty one is refused, since it could mean every host by mistake.",
        default="all",
    )
    batch: Setting[list[str]] = Setting(
        Kind(_batch_sizes, "list"),
        "How many hosts L(change their driver at once,docs/how-to/upgrade-a-driver.md#fleets): a number from 1, a "
        "percentage, or a list of those.",
        default=[1, "25%"],
    )
    report = Setting(
        Kind(_report_places, "list"),
        "Files on the controller for the L(report,docs/reference/reports.md): C(.json), C(.xml) (JUnit) or C(.html). "
        "A folder gets all three, named after the playbook.",
    )
    outdated = Setting(
        kinds.BOOLEAN,
        "Have the playbook C(status) L(ask the package indexes,docs/how-to/see-what-is-installed.md#what-is-outdated) "
        "what is outdated.",
        default=False,
    )
    uninstall_drivers = Setting(
        kinds.BOOLEAN,
        "Have the playbook C(uninstall) L(remove the drivers,docs/how-to/remove-everything.md#drivers) that the "
        "collection installed too.",
        default=False,
    )
    runner_units = Setting(
        kinds.RUNNER_UNITS,
        "For the playbook C(bake), the systemd units that L(start only after the image is "
        "verified,docs/how-to/build-a-runner-image.md#when-the-image-starts). A C(*) stands for any text.",
        default=USUAL_RUNNERS,
    )
    image_gpu_count = Setting(
        optional(Kind(_gpu_count, "int")),
        "The fewest GPUs that a machine must have when it L(boots the "
        "image,docs/how-to/build-a-runner-image.md#name-the-machines). Unset, those of the smallest machine in "
        "C(gpu_host_gpus).",
    )
    image_wait = Setting(
        kinds.SECONDS,
        "How long a machine that boots the image waits for its GPUs, their driver and Docker.",
        default="5m",
    )
    image_on_failure = Setting(
        optional(kinds.SHELL_SCRIPT),
        "A shell command that root runs when a machine L(fails its check at "
        "boot,docs/how-to/build-a-runner-image.md#replace-a-machine-that-fails), such as V(systemctl poweroff).",
    )
    record = Setting(
        kinds.FOLDER_ON_CONTROLLER,
        "The folder on the controller for the playbook C(record). Unset, the working directory.",
    )
    fail_on: Setting[Literal["error", "warning", "never"]] = Setting(
        choice("error", "warning", "never"), "What fails the run: V(error), V(warning) or V(never).", default="error"
    )
