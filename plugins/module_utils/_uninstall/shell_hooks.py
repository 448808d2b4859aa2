"""Takes out what conda_env_shell_init has added to the shells' files."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .._base.sysroot import Sysroot
from .deleting import rewrite
from .tally import Tally

_PROFILE = Path("/etc/profile.d/gpulab.sh")
# If someone has deleted a block's last line, the lines up to the next block are theirs.
_BLOCK = re.compile(rb"^# BEGIN gpulab\.stack\n(?:(?!# BEGIN ).*\n)*?# END gpulab\.stack$\n?", re.MULTILINE)


def remove(tally: Tally) -> None:
    if os.geteuid() == 0:
        is_ours = Sysroot().raw(str(_PROFILE)).startswith(b"# Managed by gpulab.stack")
        if is_ours and tally.goes(f"the shell hook {_PROFILE}"):
            _PROFILE.unlink()
        return
    file = Path.home() / ".bashrc"
    rest, blocks = _BLOCK.subn(b"", Sysroot().raw(str(file)))
    if blocks and tally.goes(f"the shell hook in {file}"):
        rewrite(file, rest)
