"""Installs the program that verifies an image where it starts, and makes the runner's units wait for it."""

from __future__ import annotations

import os
from pathlib import Path

from .._base import program, stored, trust
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._contracts.verification_requests import ImageRequest
from .._system import ledger
from .._system.ledger import HEADER, File, Ledger
from . import gate, runners
from .runners import SERVICE, UNITS

PROGRAM = "/usr/local/bin/gpulab-verify"
_ON_FAILURE, _SCRIPT = "gpulab-verify-failed.service", "/etc/gpulab-verify-failed.sh"
_CHECK_SECONDS = 3600
# The console outlives a machine that is replaced, and its journal does not.
_SERVICE = f"""{HEADER}[Unit]
Description=Verify this machine before it takes jobs
After=gpulab-nvidia.service nvidia-persistenced.service nvidia-fabricmanager.service
{{on_failure}}
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={PROGRAM} {gate.AT_BOOT}
StandardOutput=journal+console
TimeoutStartSec={{seconds}}

[Install]
WantedBy=multi-user.target
"""
# A unit of its own also runs when the check hangs or crashes.
_FAILURE_SERVICE = f"""{HEADER}[Unit]
Description=Act on a machine that failed its verification
Wants=network-online.target
After=network-online.target

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/bin/sh {_SCRIPT}
StandardOutput=journal+console
"""


def require_place() -> None:
    """Refuse a program's path that is taken, or that others could change: root runs it at every boot."""
    for path in (PROGRAM, runners.GENERATOR):
        trust.require(path, "start from another base image")
        if os.path.lexists(path) and path not in Ledger.of("image").files:
            raise StackError(f"{path} is in the way, and gpulab.stack did not make it. Move it away and run again.")


def settings_files(request: ImageRequest, on_failure: str | None) -> dict[str, File]:
    service = _SERVICE.format(
        on_failure=f"OnFailure={_ON_FAILURE}\n" if on_failure else "", seconds=request["wait"] + _CHECK_SECONDS
    )
    files = {
        f"{UNITS}/{SERVICE}": File(service),
        f"{UNITS}/multi-user.target.wants/{SERVICE}": File(f"{UNITS}/{SERVICE}", link=True),
        **runners.drop_ins(request["runners"]),
    }
    if on_failure:
        files[f"{UNITS}/{_ON_FAILURE}"] = File(_FAILURE_SERVICE)
        files[_SCRIPT] = File(f"{HEADER}{on_failure}\n", private=True)  # It may hold a webhook's token.
    return files


def install(request: ImageRequest, on_failure: str | None, *, check_mode: bool) -> bool:
    """Return whether anything changes. systemd needs no reload, since it reads the units when the image boots."""
    programs = {PROGRAM: f"#!{program.python('Verifying an image')} -I\n".encode() + program.archive(gate, request)}
    if script := runners.generator(request["runners"]):
        programs[runners.GENERATOR] = script.encode()
    files, own = settings_files(request, on_failure), Ledger.of("image")
    stale = set(own.files) - {*files, *programs}
    changed = bool(stale or ledger.differing(files)) or any(Sysroot().raw(at) != programs[at] for at in programs)
    if changed and not check_mode:
        own.delete(stale)
        own.files = [*own.files, *programs]
        own.write(files)
        for path, content in programs.items():
            with stored.replacing(Path(path)) as draft:
                draft.write_bytes(content)
                draft.chmod(0o755)
    return changed
