"""dpkg's database and its lock."""

from __future__ import annotations

import re
import time
from pathlib import Path
from typing import Sequence

from .._base import progress
from .._base.commands import attempt, must
from .._base.errors import StackError
from .._base.process import Completed
from .model import Package

ABSENT = ("not-installed", "config-files")
SETTLED = (*ABSENT, "installed")
TORN = "half-installed"  # dpkg was cut off while it unpacked the package.
LOCK_SECONDS = 900
_LOCKED = re.compile(r"(is|was) locked by another process")


def in_turn(*argv: str) -> Completed:
    """Run a command once dpkg's lock is free. Unattended upgrades often hold it, and only apt-get waits by itself."""
    deadline = time.monotonic() + LOCK_SECONDS
    while True:
        done = attempt(*argv)
        if done.ok or not _LOCKED.search(done.stderr):
            return done
        if time.monotonic() > deadline:
            raise StackError(
                f"Another program is changing this host's packages. Run again when it has ended.\n{done.output}"
            )
        with progress.step("waiting for another program that is changing packages"):
            time.sleep(1)


def database() -> list[tuple[Package, str, str]]:
    """Each package, with what is wanted of it and its state."""
    return _shown("dpkg-query")


def status_with_removable(packages: Sequence[Package]) -> str:
    """The database as a status file, in which these half-unpacked packages no longer have to be unpacked again."""
    names = {each.name.partition(":")[0] for each in packages}
    records = must("Listing the packages", "dpkg-query", "--status").split("\n\n")
    return "\n\n".join(
        re.sub(r"^(Status: \S+) reinstreq ", r"\1 ok ", each, flags=re.MULTILINE)
        if each.partition("\n")[0].partition("Package: ")[2] in names
        else each
        for each in records
    )


def remove_torn(packages: Sequence[Package], *, purge: bool) -> None:
    """Remove half-unpacked packages. What depends on them is left to apt."""
    forces = ("--force-remove-reinstreq", "--force-depends")
    done = in_turn("dpkg", *forces, "--purge" if purge else "--remove", *(each.name for each in packages))
    if not done.ok:
        raise StackError(f"A half-unpacked package could not be removed: dpkg {done.ending}.\n{done.output}")


def package_in(file: Path) -> Package:
    return _shown("dpkg-deb", file)[0][0]


def _shown(program: str, *files: Path) -> list[tuple[Package, str, str]]:
    native = ("all", must("Asking dpkg", "dpkg", "--print-architecture").strip())
    columns = "${Package}\t${Architecture}\t${Version}\t${db:Status-Want}\t${db:Status-Status}\n"
    lines = must("Listing the packages", program, f"--showformat={columns}", "--show", *files).splitlines()
    return [
        (Package(name if architecture in native else f"{name}:{architecture}", version), wanted, state)
        for name, architecture, version, wanted, state in (line.split("\t") for line in lines)
    ]
