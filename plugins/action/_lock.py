"""Writes the lock for all hosts of the play. It runs only once, so it returns each host's problem and raises none."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from pathlib import Path
from typing import TypedDict

from ..module_utils._base import stored
from ..module_utils._base.errors import StackError
from ..module_utils._base.text import redact
from ..module_utils._contracts.plan import PlanResult, every_environment
from ..plugin_utils._actions.stack_action import Arguments, StackAction
from ..plugin_utils._formats import values
from ..plugin_utils._formats.mirrors import Mirrors
from ..plugin_utils._lock import file, locking, resolver
from ..plugin_utils._lock.locking import Locking, PlannedHost, Update
from ..plugin_utils._lock.matching import LockHost
from ..plugin_utils._settings.declaration import Settings
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._terminal.news import show


class LockResult(TypedDict):
    changed: bool
    problems: dict[str, str]  # By host.
    changes: list[str]
    diff: list[dict[str, str]]


class ActionModule(StackAction):
    _requires_connection = False

    def perform(self, arguments: Arguments) -> LockResult:
        by_lock: dict[tuple[str, ...], list[PlannedHost]] = defaultdict(list)
        self._unlisted: dict[str, list[str]] = {}
        for name in self.task_vars["ansible_play_hosts"]:
            planned: PlanResult = self.task_vars["hostvars"][name]["gpu_host_result"]
            if order := planned.get("lock"):
                host = LockHost(name, order["arch"], order["glibc"])
                self._unlisted[name] = order["unlisted"]
                environments = every_environment(planned["plan"])
                by_lock[tuple(order["files"])].append((host, environments, self._mirrors_of(name)))
        result: LockResult = {"changed": False, "problems": {}, "changes": [], "diff": []}
        for paths, hosts in by_lock.items():
            try:
                self._lock([*map(Path, paths)], hosts, result)
            except (StackError, OSError) as error:
                result["problems"].update({host.name: str(error) for host, *__ in hosts})
        return result

    def _mirrors_of(self, host: str) -> Mirrors:
        """A play's own variables are not among any host's, so those are taken from this task."""
        own = self.task_vars["hostvars"][host]
        return Settings(lambda name: own[name] if name in own else self.variable(name)).of(GpuHost).download_sources()

    def _lock(self, paths: list[Path], hosts: list[PlannedHost], result: LockResult) -> None:
        """`paths` are the lock and its copies, which must stay the same."""
        given = self.settings.of(GpuHost)
        path, exports, update = paths[0], given.lock_export, Update(given.lock_update)
        kinds, old = locking.kinds(hosts), file.read(path)
        names = {kind.name for kind in kinds}
        for name in (each for each in update.named if each not in names):
            raise StackError(f"gpu_host_lock_update names no environment: '{name}'. {values.suggestion(name, names)}")
        with resolver.opened(show) as opened:
            work = Locking(old, update, opened, show)
            for kind in kinds:
                work.add(kind)
            new = work.entries([host.name for host, *__ in hosts], self._unlisted)
            before, after = file.text(old), file.text(new)
            if given.lock and not (kinds or path.exists()):  # The other playbooks demand the file, even an empty one.
                before = ""
            changes = [*map(redact, work.changes(new))]  # A lock of release 1.0.0 may hold a token.
            if before != after and not self._task.check_mode:
                for each in paths:
                    file.write(each, new)
            verdict = "Would be written" if self._task.check_mode else "Written"
            if before == after:
                verdict = "Unchanged" if path.exists() else "Not written, since there is nothing to lock"
            show("\n".join([*changes, *(f"{verdict}: {each}" for each in paths)]))
            result["changed"] |= before != after
            result["changes"] += changes
            result["problems"].update(work.problems)
            if self._task.diff:
                result["diff"].append({"before": redact(before), "after": redact(after), "after_header": str(path)})
            if exports and not self._task.check_mode:
                _export(work, exports)


def _export(work: Locking, top: Path) -> None:
    """Each entry gets a folder. Where two would have the same name, a hash of what each was asked tells them apart."""
    names = [f"{entry.name}-{entry.labels.get('accelerator', 'plain')}-{entry.arch}" for __, entry in work.made]
    for name, (kind, entry) in zip(names, work.made, strict=True):
        if entry.image:
            continue
        mark = f"-{hashlib.sha256(str(entry.asked).encode()).hexdigest()[:6]}" if names.count(name) > 1 else ""
        for file_name, text in work.resolver.exports(kind.recipe, entry).items():
            stored.write_text(top / f"{name}{mark}" / file_name, text)
        show(f"Exported: {(top / f'{name}{mark}').absolute()}")
