"""Running our own probes in a container environment. Docker's client stays ours, so their user needs no Docker."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import Callable, Mapping, Sequence

from .. import _store
from .._errors import StackError
from .._process import Account, Completed, run
from .._sandbox import without_credentials
from .._store import Json
from . import command
from .command import Container

SETTINGS = ".gpulab/container.json"


def settings(prefix: Path) -> Json | None:
    """None for a native environment, and for another user's: what it names would be started with our rights."""
    parts = [prefix / SETTINGS, *(prefix / SETTINGS).parents]
    trusted = os.path.isfile(parts[0]) and all(each.lstat().st_uid in (0, os.geteuid()) for each in parts)
    return _store.load(parts[0]) if trusted else None


def python(
    own: Json,
    arguments: Sequence[str],
    *,
    timeout: float,
    env: Mapping[str, str],
    cwd: Path,
    account: Account,
    until: Callable[[], bool] | None = None,
    folders: Sequence[str] = (),
) -> Completed:
    """As `_process.run`. `own` are the environment's settings, and `folders` are mounted for reading."""
    groups = (*os.getgrouplist(account.name, account.gid), *account.extra_groups)
    options = [command.mount(each, "readonly") for each in folders if os.path.exists(each)]
    container = Container(
        **own, account=dataclasses.replace(account, extra_groups=groups), cwd=str(cwd), options=options
    )
    variables = [*command.NO_PROXIES, *(f"{name}={env[name]}" for name in command.handed_on(without_credentials(env)))]
    try:
        line = container.command([container.python, *arguments], variables)
    except StackError as error:
        return Completed(command.NOT_STARTED, "", str(error))
    try:
        return run(line, timeout=timeout, until=until)
    finally:
        container.remove()
