"""Installs the program that verifies an image where it starts, and makes the runner's units wait for it."""

from __future__ import annotations

import os
from pathlib import Path

from .._base import program, stored, trust
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.verification_requests import ImageRequest
from .._frameworks import known_frameworks
from .._system import ledger
from .._system.ledger import HEADER, File, Ledger
from . import gate

PROGRAM, SERVICE = "/usr/local/bin/gpulab-verify", "gpulab-verify.service"
_UNITS = "/etc/systemd/system"
_SERVICE = f"""{HEADER}[Unit]
Description=Verify {{title}} before this machine takes jobs
After=gpulab-nvidia.service nvidia-persistenced.service nvidia-fabricmanager.service

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart={PROGRAM}
TimeoutStartSec=1h

[Install]
WantedBy=multi-user.target
"""


def require_place() -> None:
    """Refuse a program's path that is taken, or that others could change: root runs it at every boot."""
    trust.require(PROGRAM, "bake on another image")
    if os.path.lexists(PROGRAM) and PROGRAM not in Ledger.of("image").files:
        raise StackError(f"{PROGRAM} is in the way, and gpulab.stack did not make it. Move it away and run again.")


def install(request: ImageRequest, *, check_mode: bool) -> bool:
    """Return whether anything changes. systemd needs no reload, since it reads the units when the image boots."""
    content = f"#!{program.python('Verifying an image')} -I\n".encode() + program.archive(gate, request)
    waits = File(f"{HEADER}[Unit]\nRequires={SERVICE}\nAfter={SERVICE}\n")
    titles = listing(known_frameworks.BY_NAME[each["framework"]].title for each in request["requests"])
    files = {
        f"{_UNITS}/{SERVICE}": File(_SERVICE.format(title=titles)),
        f"{_UNITS}/multi-user.target.wants/{SERVICE}": File(f"{_UNITS}/{SERVICE}", link=True),
        **{f"{_UNITS}/{unit}.d/gpulab.conf": waits for unit in request["runners"]},
    }
    own = Ledger.of("image")
    stale = set(own.files) - {*files, PROGRAM}
    changed = bool(stale or ledger.differing(files)) or Sysroot().raw(PROGRAM) != content
    if changed and not check_mode:
        own.delete(stale)
        own.files = [*own.files, PROGRAM]
        own.write(files)
        with stored.replacing(Path(PROGRAM)) as draft:
            draft.write_bytes(content)
            draft.chmod(0o755)
    return changed
