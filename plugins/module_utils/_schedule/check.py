"""The program that the timer starts. It climbs the ladder as `verify --check` does, and writes only its result."""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import sys
import time
from pathlib import Path

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._contracts.environment_results import Check
from .._contracts.facts import HardwareFacts
from .._contracts.verification_requests import CheckSettings
from .._detect import host
from .._doctor import kernel_evidence
from .._install import unattended
from .._system import host_lock
from .._verify.verification import remarks
from . import beside_jobs, card_check, metrics, verdict

_PATIENCE_SECONDS = 1800


def main(settings: CheckSettings) -> int:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while host_lock.is_taken():  # Starting a GPU would keep that run from unloading its driver.
        if time.monotonic() > deadline:
            print("Not checked: a run is changing this host's drivers.")
            return 0
        time.sleep(5)
    root = Sysroot()
    checks: list[Check] = []
    coming: list[metrics.NextKernel] = []
    cards: list[metrics.CardReport] = []
    success = False
    try:
        facts = host.hardware(root)
        cards = card_check.examine(root, facts, settings["requests"])
        serious = card_check.sentences(cards, serious=True)
        for line in (*serious, *card_check.sentences(cards, serious=False)):
            print(line, flush=True)  # A verification on a faulty card may hang.
        try:
            coming = next_kernels(root, facts)
        except (StackError, OSError) as error:  # The verification matters more.
            print(f"The next kernel was not checked: {error}", file=sys.stderr)
        checks = _verify(settings, root, serious)
        success = not serious and all(each["status"] != "failed" for each in checks)
    except StackError as error:
        print(error, file=sys.stderr)
    finally:  # An old success must not outlive a crash.
        text = metrics.render(checks, coming, cards, success=success, now=time.time())
        metrics.write(Path(settings["metrics"]), text, metrics_variable(settings))
    for each in checks:
        print(f"{each['name']}: {each['status']}. {each['cause'] or ''}".strip())
        for remark in remarks(each):
            print(f"{each['name']}: {remark}")
    return 0 if success else 1


def _verify(settings: CheckSettings, root: Sysroot, faults_of_cards: list[str]) -> list[Check]:
    """On a Slurm node, give way to jobs, and leave the outcome for the health check."""
    if not settings.get("slurm"):
        return unattended.verify(settings["requests"], "nothing", root)
    checks, whole = beside_jobs.verify(settings["requests"], root)
    verdict.record([*faults_of_cards, *beside_jobs.failures(checks)], whole=whole)
    if not whole:
        print("Jobs are using the node, so a part of the verification was left out.")
    return checks


def metrics_variable(settings: CheckSettings) -> str:
    """The variable that names the metrics file, or that could name another."""
    requests = settings["requests"]
    owner = next((each for each in requests if each["metrics"] == settings["metrics"]), requests[0])
    return f"{owner['framework']}_check_metrics"


def next_kernels(root: Sysroot, facts: HardwareFacts) -> list[metrics.NextKernel]:
    """For each driver that runs now, whether it will load after the next boot."""
    found = kernel_evidence.describe(root, facts, [])
    modules = {
        vendor: driver["kernels"][found["next"]]["module"]
        for vendor, driver in found["drivers"].items()
        if facts["nvidia_driver" if vendor == "nvidia" else "amdgpu_driver"]
    }
    return [
        metrics.NextKernel(vendor, found["next"], ready=bool(module and not module["distrust"]))
        for vendor, module in modules.items()
    ]
