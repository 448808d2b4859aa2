"""What one pass over a host finds. The first pass only looks, and the second removes."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._detect import activity
from .._detect.desktop import system_units
from .._envs import jobs
from .._envs.pruning import some
from .._schedule.slurm_health import SERVICE


@dataclass
class Tally:
    act: bool
    going: list[str] = field(default_factory=list)
    staying: list[str] = field(default_factory=list)
    concerns: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)

    def goes(self, what: str) -> bool:
        """List something as going, and say whether to remove it now."""
        self.going.append(what)
        return self.act

    def stop_at(self, obstacle: str) -> None:
        """Note an obstacle. One that has appeared since the look ends the removal at once."""
        if self.act:
            raise StackError(obstacle)
        if obstacle not in self.obstacles:
            self.obstacles.append(obstacle)

    def require_unused(self, what: str, folder: Path) -> bool:
        """Note the processes that use a folder, and say whether there is any. Our scheduled check is no obstacle."""
        root, users = Sysroot(), [*map(str, jobs.using(folder))]
        theirs = [pid for pid in users if SERVICE not in system_units(root.text(f"/proc/{pid}/cgroup"))]
        if theirs:
            self.obstacles.append(f"{what} is in use by {some([activity.described(root, pid) for pid in theirs])}.")
        return bool(users)
