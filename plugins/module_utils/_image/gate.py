"""`gpulab-verify [COMMAND...]`: verifies an image where it runs, offline, and only then becomes the command.

`gpulab-verify --boot` is for its service. That also counts the GPUs, asks Docker, and waits for what is slow to start.
"""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import os
import sys
import time
from typing import Callable, TypeVar

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.environment_results import Check
from .._contracts.verification_requests import DriverAlone, ImageRequest
from .._install import driver_alone, unattended
from .._verify.verification import remarks
from . import booted_gpus, runners

T = TypeVar("T")
AT_BOOT = "--boot"
_PAUSE_SECONDS = 5
_UNPASSED = "/run/gpulab-verify.unpassed"


def main(settings: ImageRequest) -> int:
    at_boot = sys.argv[1:] == [AT_BOOT]
    try:
        gate = _Gate(settings, Sysroot(), at_boot=at_boot)
        if not (_unless_it_failed(gate, Sysroot()) if at_boot else gate.opens()):
            return 1
        if sys.argv[1:] and not at_boot:
            os.execvp(sys.argv[1], sys.argv[1:])  # noqa: S606
    except (StackError, OSError) as error:
        _say(str(error))
        return 1
    return 0


def _unless_it_failed(gate: _Gate, root: Sysroot) -> bool:
    """Make a failure last until the next boot, because systemd repeats a failed check for each runner that starts.

    The mark is set beforehand, so that it also stands for a check that crashed or hung.
    """
    mark = root.path(_UNPASSED)
    if mark.exists():
        raise StackError(
            "This machine has failed its check since it booted; journalctl --unit gpulab-verify shows why. "
            f"When you have mended the fault, reboot or delete {_UNPASSED}."
        )
    mark.touch()
    if not gate.opens():
        return False
    mark.unlink()
    return True


class _Gate:
    def __init__(self, image: ImageRequest, root: Sysroot, *, at_boot: bool) -> None:
        self._image, self._root, self._at_boot = image, root, at_boot
        self._deadline = time.monotonic() + (image["wait"] if at_boot else 0)

    def opens(self) -> bool:
        image, root = self._image, self._root
        if self._at_boot:
            for pattern in image["runners"]:
                found = runners.matching(root, pattern)
                _say(f"holding back {listing(found)}" if found else f"no unit matches {pattern} so far")
            self._patiently(lambda: booted_gpus.require_number(image, root))
            booted_gpus.start_driver(root)
        if image["driver_rung"]:
            wanted = DriverAlone(vendors=image["vendors"], addresses=[], user=image["driver_user"])
            proof = self._patiently(lambda: driver_alone.prove(wanted, root, compute=False))
            if image["driver_rung"] == "compute":  # A card that computes wrongly gets no second chance.
                proof = driver_alone.prove(wanted, root, compute=True)
            _say(f"driver: {proof}")
        if image["docker"] and self._at_boot:
            _say(f"Docker: {self._patiently(lambda: booted_gpus.prove_docker(image, root))}")
        checks = self._environments() if image["has_environments"] else []
        for each in checks:
            passed = each["status"] == "passed"
            said = f"reached the {each['rung']} rung" if passed else f"{each['status']}. {each['cause']}\n{each['log']}"
            for line in (said, *remarks(each)):
                _say(f"{each['name']}: {line}")
        return all(each["status"] == "passed" for each in checks)

    def _environments(self) -> list[Check]:
        """Only a driver that is not ready is waited for. Any other failure is final."""
        while True:
            checks = unattended.verify(self._image["requests"], "test", self._root)
            early = [each for each in checks if each["failed_rung"] in ("devices", "driver")]
            if not (early and self._waits(str(early[0]["cause"]))):
                return checks

    def _patiently(self, step: Callable[[], T]) -> T:
        while True:
            try:
                return step()
            except StackError as error:
                if not self._waits(str(error)):
                    raise

    def _waits(self, cause: str) -> bool:
        """Pause before another try, unless the time is up."""
        left = self._deadline - time.monotonic()
        if left <= 0:
            return False
        _say(f"waiting up to {left:.0f} s more: {cause}")
        time.sleep(min(left, _PAUSE_SECONDS))
        booted_gpus.start_driver(self._root)
        return True


def _say(text: str) -> None:
    print(f"gpulab-verify: {text}".strip(), file=sys.stderr, flush=True)
