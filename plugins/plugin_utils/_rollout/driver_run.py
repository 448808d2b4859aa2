"""The controller's side of a driver change: looking first, waiting for an idle host, and rebooting."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from typing import Protocol

from ...module_utils._base.progress import step as progress_step
from ...module_utils._base.text import listing
from ...module_utils._contracts.system_calls import DriverSettings, DriverStep, StepAnswer
from ...module_utils._contracts.system_results import DriverResult, DriverStatus
from .host_state import DriverProgress

POLL_SECONDS = 15
WOULD_STOP = "As the host stands, a real run would stop here:"
_UNHINDERED: tuple[DriverStatus, ...] = ("ready", "needed", "built", "absent")
SKIPPED: StepAnswer = {
    "changed": False,
    "status": "skipped",
    "version": None,
    "verified": False,
    "proof": "",
    "problem": "",
    "steps": [],
    "packages": [],
    "kernels": [],
    "notes": [],
    "disruptive": False,
    "upkeep": False,
    "drained": False,
    "lost": False,
    "boot_id": "",
}


def published(result: DriverResult) -> dict[str, object]:
    """What a driver role sets as its result."""
    return {**{key: value for key, value in result.items() if key in DriverResult.__annotations__}, "failed": False}


class HostLink(Protocol):
    """The way to one host."""

    def step(self, name: DriverStep, settings: DriverSettings, goes_on_after: list[DriverStatus]) -> StepAnswer: ...

    def reboot(self) -> None: ...

    def is_controller(self, boot_id: str) -> bool: ...

    def announce(self, text: str) -> None: ...


class DriverRun:
    def __init__(self, link: HostLink, settings: DriverSettings, wait: int, way_round: str = "") -> None:
        """`wait` is in seconds. `way_round` tells the user of a busy host how to do without the change."""
        self._link = link
        self._settings = settings.copy()
        self._wait = wait
        self._way_round = way_round
        self._deadline = time.monotonic() + wait
        self._drained = False  # As of the host's last answer. It may be drained in Slurm while the run waits.

    def look(self, *, check_mode: bool) -> StepAnswer:
        """Find out what the driver needs, and whether that can be done."""
        found = self._step("rehearse")
        # Stop now if this run would not wait for a busy host, so that it is not drained in vain.
        # Check mode also asks where only the change itself would, to say whether the host is busy now.
        asks = (found["disruptive"] or found["packages"]) if check_mode else (found["disruptive"] and not self._wait)
        if found["status"] == "needed" and asks:
            idle = self._step("idle")
            found["busy"] = idle["problem"] if idle["status"] == "busy" else ""
            if idle["status"] != "ready" and not self._wait:
                found["status"], found["problem"] = idle["status"], idle["problem"]
        if check_mode and found["status"] not in _UNHINDERED:
            # An obstacle is only noted: the user's tasks that would clear it, as by setting a proxy, were skipped.
            obstacle = f"{WOULD_STOP} {found['problem']}"
            found = self._step("look") if found["status"] == "failed" else {**found, "status": "needed", "problem": ""}
            found["notes"].append(obstacle)
        elif found["status"] not in _UNHINDERED and found["upkeep"]:
            # The driver will not change in this run, but apt's settings are corrected all the same: they may break it.
            done = self._step("upkeep")
            if done["problem"] or done["steps"]:
                told = done["problem"] or f"The driver is unchanged, but this run did {listing(done['steps'])}."
                found["notes"].append(told)
        return self._with_advice(found)

    def apply(self, progress: DriverProgress) -> StepAnswer:
        """Change the driver once the host is idle. If that takes a reboot and one is allowed, reboot and go on."""
        itself = self._link.is_controller(progress.boot_id)
        reboots = self._settings["reboot"] and not itself
        self._settings.update({"reboot": reboots, "drained": progress.drains, "verify_always": progress.verifies})
        self._settings["slurm_drains"] = True
        answers = [self._apply_once_idle(["reboot-pending"] if reboots else [])]
        if answers[-1]["status"] == "reboot-pending" and reboots:
            idle = self._await_idle()
            if idle["status"] == "ready":
                self._link.announce("rebooting")
                with progress_step("waiting for the host to come back"):
                    self._link.reboot()
                answers += [{**idle, "changed": True, "steps": ["rebooted"]}, self._apply_once_idle([])]
            else:
                answers[-1]["problem"] += f" It was not rebooted. {idle['problem']}"
        return self._with_advice({**_merged(answers), "drained": self._drained}, itself=itself)

    def resumed(self) -> StepAnswer:
        return self._step("resumed")

    def _apply_once_idle(self, goes_on_after: list[DriverStatus]) -> StepAnswer:
        answers: list[StepAnswer] = []
        while True:
            waits = time.monotonic() < self._deadline
            answers.append(self._step("apply", [*goes_on_after, "busy"] if waits else goes_on_after))
            if not (waits and answers[-1]["status"] == "busy" and self._await_idle()["status"] == "ready"):
                return _merged(answers)

    def _await_idle(self) -> StepAnswer:
        """Ask until the host is idle or the time is up. It stays locked meanwhile, and afterwards if it is idle."""
        announced = False
        while True:
            left = self._deadline - time.monotonic()
            answer = self._step("idle", ["ready", "busy"] if left > 0 else ["ready"])
            if answer["status"] != "busy" or left <= 0:
                return answer
            if not announced:
                self._link.announce(f"{answer['problem']} Waiting for up to {left / 60:.0f} minutes.")
                announced = True
            with progress_step("waiting for the host to become idle"):
                time.sleep(min(POLL_SECONDS, left))

    def _step(self, name: DriverStep, goes_on_after: Sequence[DriverStatus] = ()) -> StepAnswer:
        answer = self._link.step(name, self._settings, list(goes_on_after))
        self._drained = answer["drained"]
        return answer

    def _with_advice(self, answer: StepAnswer, *, itself: bool = False) -> StepAnswer:
        """Add what the user can do about a busy host or a pending reboot. `itself`: the host is the controller."""
        advice = ""
        if answer["status"] == "busy":
            advice = "Run again when it is idle, or set gpu_host_wait to have the run wait for that."
            if self._wait:
                advice = "It was still busy when gpu_host_wait ran out. Run again when it is idle."
            if self._way_round and answer["version"] and not answer["lost"]:
                advice += f" {self._way_round}"
        elif answer["status"] == "reboot-pending":
            how = "" if self._settings["reboot"] else ", or allow the run to reboot it with gpu_host_reboot: true"
            how = ". The run cannot reboot it, because Ansible itself runs there" if itself else how
            advice = f"A reboot is pending. Reboot the host and run again{how}."
        return {**answer, "problem": f"{answer['problem']} {advice}".strip()}


def _merged(answers: list[StepAnswer]) -> StepAnswer:
    """The last answer, with all that was done on the way to it."""

    def joined(lists: Iterable[list[str]]) -> list[str]:
        return list(dict.fromkeys(item for each in lists for item in each))

    return {
        **answers[-1],
        "changed": any(each["changed"] for each in answers),
        "steps": joined(each["steps"] for each in answers),
        "packages": joined(each["packages"] for each in answers),
        "package_changes": [one for each in answers for one in each.get("package_changes", [])],
        "notes": joined(each["notes"] for each in answers),
    }
