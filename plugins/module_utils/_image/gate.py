"""`gpulab-verify [COMMAND...]`: verifies every environment in use, offline, and only then becomes the command."""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import os
import sys

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._contracts.verification_requests import ImageRequest
from .._install import unattended
from .._verify.verification import remarks


def main(settings: ImageRequest) -> int:
    try:
        checks = unattended.verify(settings["requests"], "test", Sysroot())
        for each in checks:
            passed = each["status"] == "passed"
            said = f"reached the {each['rung']} rung" if passed else f"{each['status']}. {each['cause']}\n{each['log']}"
            print(f"gpulab-verify: {each['name']}: {said}".strip(), file=sys.stderr, flush=True)
            for remark in remarks(each):
                print(f"gpulab-verify: {each['name']}: {remark}", file=sys.stderr, flush=True)
        if any(each["status"] != "passed" for each in checks):
            return 1
        if sys.argv[1:]:
            os.execvp(sys.argv[1], sys.argv[1:])  # noqa: S606
    except (StackError, OSError) as error:
        print(f"gpulab-verify: {error}", file=sys.stderr)
        return 1
    return 0
