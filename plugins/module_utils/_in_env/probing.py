"""How a probe reports to the module that started it. Probes run on an environment's Python, from 3.6 on.

A probe works in stages, and prints a marked line of JSON for each event. It announces each step before taking it, so
that even a crash can be traced to a step.
"""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

import json
import os
import re
import sys
import traceback
from typing import TYPE_CHECKING, Callable, Mapping

if TYPE_CHECKING:
    from .._contracts.probe_answers import ProbeFault

MARK = "gpulab-probe: "


class ProbeError(Exception):
    """A failure that the probe itself has found and worded."""

    def __init__(self, message: str, fault: "ProbeFault | None" = None) -> None:
        super().__init__(message)
        self.fault = fault


def say(**event: object) -> None:
    """Print one event, with the keys of `ProbeEvent`."""
    sys.stdout.write("\n" + MARK + json.dumps(event) + "\n")
    sys.stdout.flush()


def keep_nccl_on_loopback() -> None:
    """Even within one host NCCL and RCCL listen on its network, without a password, and a firewall can stop them."""
    os.environ.update(NCCL_SOCKET_IFNAME="lo", NCCL_SOCKET_FAMILY="AF_INET")


def cause_of(error: BaseException) -> str:
    """One line with the innermost error, and with the outermost one if that says something else."""
    inner, outer = _summary(_innermost(error)), _summary(error)
    return outer if inner.partition(": ")[2] in outer else f"{inner}, which led to {outer}"


def _innermost(error: BaseException) -> BaseException:
    seen = []
    while error not in seen:
        seen.append(error)
        # An import that fails in an `except` is the fallback for the one before it, and not its consequence.
        stands_alone = error.__suppress_context__ or (isinstance(error, ImportError) and error.name)
        error = error.__cause__ or (None if stands_alone else error.__context__) or error
    return error


def _summary(error: BaseException) -> str:
    nested = re.findall(r"^\w+Error: .*", str(error), re.MULTILINE)  # A failed import quotes a whole traceback.
    return nested[-1] if nested else f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"


def attempt(stage: str, work: "Callable[[], Mapping[str, object]]") -> bool:
    """Run one stage, report what it found or why it failed, and return whether it passed."""
    try:
        say(passed=stage, found=work())
    except ProbeError as error:
        say(failed=stage, error=str(error), **({"fault": error.fault} if error.fault else {}))
    except Exception as error:  # noqa: BLE001 - whatever the framework raises is the finding
        traceback.print_tb(_innermost(error).__traceback__, limit=-3)
        say(failed=stage, error=cause_of(error), trace=traceback.format_exc()[-8000:])
    else:
        return True
    return False
