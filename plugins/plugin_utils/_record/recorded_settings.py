"""What a bug record keeps so that its plan can be made again: the variables, the files that they name, and the lock."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...module_utils._base.errors import StackError
from ...module_utils._contracts.bug_record import RecordedFile
from ...module_utils._contracts.plan import LockedRelease
from .._bundle.folder import Bundle
from .._formats import requirements, values
from .._frameworks import registry
from .._frameworks.groups import GROUPS
from .._lock import file, matching, places
from .._settings.conda_env import CondaEnv
from .._settings.declaration import Lookup, Settings
from .._settings.gpu_host import GpuHost
from .._solver.framework import FileOpener, Framework
from . import recorded_files

NAMES = [group.variable(key) for group in GROUPS for key, setting in group.declared().items() if setting.planned]


def given(variable: Lookup) -> dict[str, object]:
    """The variables that plans are made from, as far as they are set. Those of an unlisted framework stay out."""
    unlisted: list[type[Framework]] = []
    with contextlib.suppress(StackError):  # The recorded plan's error tells of a list that cannot be read.
        unlisted = registry.idle(Settings(variable), "site")
    ignored = {each.role.variable(key) for each in unlisted for key in each.role.declared()}
    return {name: value for name in NAMES if name not in ignored and not values.is_unset(value := variable(name))}


def structured(settings: Mapping[str, object]) -> dict[str, object]:
    """With each environment's variables as a mapping, however they were given, so that their values can be hidden."""

    def parsed(entry: Mapping[str, object], key: str) -> dict[str, object]:
        return {**entry, key: values.mapping(entry[key], key)} if key in entry else dict(entry)

    found = dict(settings)
    for role in (each.role for each in registry.FRAMEWORKS.values()):
        found, name = parsed(found, role.variable("variables")), role.variable("environments")
        keys = ["name", *role.environment_keys()]
        if name in found:
            found[name] = [
                each if isinstance(each, str) else parsed(values.mapping(each, "An environment", keys), "variables")
                for each in values.sequence(found[name], name)
            ]
    return found


def plain_variables(variable: Lookup) -> list[str]:
    """The values of conda_env's variables. A record lacks these settings, but a package's error may quote a value."""
    found: list[object] = [variable(CondaEnv.variable("variables"))]
    with contextlib.suppress(StackError):
        entries = values.sequence(variable(CondaEnv.variable("environments")) or [], "")
        found += [each.get("variables") for each in entries if isinstance(each, Mapping)]
    texts: list[str] = []
    for each in filter(None, found):
        with contextlib.suppress(StackError):
            texts += map(str, values.mapping(each, "").values())
    return texts


def locked(settings: Settings, folders: Sequence[Path], host: matching.LockHost) -> list[LockedRelease] | None:
    """The releases that a lock holds the plan to. None also if the lock cannot be read, which has stopped the plan."""
    with contextlib.suppress(StackError, OSError):
        own = settings.of(GpuHost)
        paths = places.find(own.lock, folders, must_exist=True) or ([Bundle(own.bundle).lock] if own.bundle else [])
        return matching.locked_releases(file.read(paths[0]), host) if paths else None
    return None


def requirement_files(settings: Mapping[str, object], open_file: FileOpener) -> list[RecordedFile]:
    """Those that planning reads with these variables, without what it does not need."""
    found: list[RecordedFile] = []

    def opening(name: str) -> tuple[str, requirements.Reader]:
        first, read = open_file(name)

        def reading(path: str) -> str:
            text = read(path)
            kept = recorded_files.distilled(path, text, is_included=path != first)
            found.append({"name": name if path == first else None, "path": path, "text": kept})
            return text

        return first, reading

    with contextlib.suppress(StackError):
        catalog = registry.load_catalog(settings.get(GpuHost.variable("catalog")))
        for framework in registry.listed(Settings(settings.get)):
            framework(catalog, Settings(settings.get), opening).wishes()
    return found
