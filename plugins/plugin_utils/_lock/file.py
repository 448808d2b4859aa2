"""The lock file: YAML with a line for each package, so that its diffs can be read."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, cast

import yaml

from ...module_utils._base import stored
from ...module_utils._base.errors import StackError
from ...module_utils._contracts.environment_request import Labels, framework_of, version_of
from ...module_utils._contracts.package_pins import CondaPin, Pins, PipPin
from ...module_utils._contracts.plan import CardCondition
from ...module_utils._frameworks import known_frameworks
from .._formats import bounded_yaml, limits
from .._solver.candidate import card_condition

FORMATS = (1, 2)  # The second adds plain environments and frameworks by name. A lock without them stays in the first.
DEFAULT = "gpulab.lock"
_HEADER = "# Written by gpulab.stack.lock. Commit it; to change it, run that playbook.\n"
_WORD, _HASH = r"\w[\w.+!-]*", "[0-9a-f]{64}"
_RANGE = r"((([<>]=?|[=!~]=)\d+(\.\d+)*|[=!]=\d+(\.\d+)*\.\*)(,|\Z))*"
# The pattern of each field of a package. They are strict, because the fields become lines that installers read.
_FIELDS = {
    "conda": {
        "file": rf"{_WORD}-{_WORD}-{_WORD}\.(conda|tar\.bz2)",
        "subdir": _WORD,
        "sha256": _HASH,
        "size": r"\d+",
        "channel": r"([\w./~][\w./:%+~-]*)?",
    },
    "pip": {
        "name": _WORD,
        "version": f"({_WORD})?",
        "sha256": f"({_HASH} ?)*",
        "size": r"\d+",
        "source": "(true)?",
        "url": r"([\w+]+://\S+)?",
    },
}


@dataclass(frozen=True)
class Basis:
    """What an entry was made for. With it, a later catalog is not needed to tell whether the entry fits a host."""

    settings: list[str]  # The lines of `asked` that come from the user.
    rocm: str = ""  # The release that its framework is built for.
    libraries: list[str] | None = None  # The CUDA libraries that it brings, if that is known.
    xla: bool = True  # Whether it brings the compiler that XLA needs.
    not_for: list[CardCondition] = field(default_factory=list)  # Conditions on the NVIDIA cards that it cannot serve.


@dataclass(frozen=True)
class Entry:
    """One environment, for one kind of host."""

    name: str
    arch: str
    glibc: str  # The oldest that the packages run on.
    hosts: list[str]  # Those that it was made for. Others of their kind use it too.
    labels: Labels  # The planner's choice, and the wishes behind it. A plain environment has none.
    asked: list[str]  # All that went into resolving it. Each line starts with a word for its kind.
    conda: list[CondaPin]
    pip: list[PipPin]
    image: str = ""  # A container's digest, in place of the packages.
    basis: Basis | None = None  # Release 1.0.0 wrote none, and a plain environment needs none.

    @property
    def is_plain(self) -> bool:
        return not self.labels

    @property
    def pins(self) -> Pins:
        packages: Pins = {"conda": self.conda, "pip": self.pip}
        return {**packages, "image": self.image} if self.image else packages

    @property
    def digest(self) -> str:
        return stored.fingerprint(self.pins)

    def asked_of(self, kind: Literal["channel", "conda", "pip", "constraint", "image", "cuda"]) -> list[str]:
        return [line.removeprefix(f"{kind} ") for line in self.asked if line.startswith(f"{kind} ")]

    def __str__(self) -> str:
        if self.is_plain:
            drivers = "".join(f", with a driver for CUDA {each}" for each in self.asked_of("cuda"))
            return f"{self.name} (plain, {self.arch}{drivers})"
        build = self.labels.get("variant", self.labels["accelerator"])
        return f"{self.name} ({release_of(self.labels)}, {build}, {self.arch})"


def release_of(labels: Labels) -> str:
    """The framework and its version, as a sentence names them. A lock may hold a framework that we do not know."""
    name = framework_of(labels) or ""
    return f"{known_frameworks.BY_NAME[name].title if name in known_frameworks.BY_NAME else name} {version_of(labels)}"


def read(path: Path) -> list[Entry]:
    """Empty if there is no such file."""
    if not path.exists():
        return []
    try:
        document = bounded_yaml.load(limits.read(path, limits.LOCK_BYTES), str(path), limits.LOCK_BYTES)
        if not isinstance(document, dict):
            raise ValueError("it is empty, or is not a mapping")
        if document["format"] not in map(str, FORMATS):
            raise StackError(f"{path} is in format {document['format']}, not 1 or 2. Upgrade gpulab.stack.")
        return [*map(_entry, document["environments"])]
    except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise StackError(
            f"{path} is damaged, or is not a lock: {cause}. Restore it from version control; after a merge conflict, "
            "take either side and run gpulab.stack.lock."
        ) from None


def write(path: Path, entries: list[Entry]) -> None:
    stored.write_text(path.resolve(), text(entries))


def text(entries: list[Entry]) -> str:
    written = [
        {
            **{key: getattr(entry, key) for key in ("name", "arch", "glibc", "hosts", "labels", "asked")},
            **({"basis": _written_basis(entry.basis)} if entry.basis else {}),
            "conda": [_Line({key: each.get(key) for key in _FIELDS["conda"] if key in each}) for each in entry.conda],
            "pip": [*map(_pip_line, entry.pip)],
            **({"image": entry.image} if entry.image else {}),
        }
        for entry in sorted(entries, key=lambda each: (each.name, each.arch, each.asked, each.hosts))
    ]
    is_newer = any(each.is_plain or "framework" in each.labels for each in entries)
    document = {"format": 2 if is_newer else 1, "environments": written}
    return _HEADER + yaml.dump(document, Dumper=_Dumper, sort_keys=False, width=2**16, allow_unicode=True)


def normalised(entry: Entry) -> Entry:
    """The entry as it will be after it has been written and read again."""
    return _entry(yaml.load(text([entry]), yaml.BaseLoader)["environments"][0])  # noqa: S506


def _written_basis(basis: Basis) -> dict[str, object]:
    """Without the keys that have their usual value."""
    return {
        "settings": basis.settings,
        **({"rocm": basis.rocm} if basis.rocm else {}),
        **({"libraries": " ".join(basis.libraries)} if basis.libraries else {}),
        **({} if basis.xla else {"xla": False}),
        **({"not_for": [*map(_Line, basis.not_for)]} if basis.not_for else {}),
    }


def _basis(given: Any) -> Basis:
    texts = _checked(given, {"rocm": r"[\d.]*", "libraries": r"[\w. +-]*", "xla": "(true|false)?"})
    ranges = {"capability": _RANGE, "unless_capability": _RANGE}
    return Basis(
        settings=[*map(str, given["settings"])],
        rocm=texts["rocm"],
        libraries=texts["libraries"].split() or None,
        xla=texts["xla"] != "false",
        not_for=[card_condition(**_checked(each, ranges)) for each in given.get("not_for") or []],
    )


def _pip_line(package: PipPin) -> _Line:
    line = {
        "name": package["name"],
        "version": package["version"],
        "sha256": " ".join(package["sha256"]),
        "size": package["size"],
        "source": package["source"] or None,
        "url": package["direct"],
    }
    return _Line({key: value for key, value in line.items() if value is not None})


def _entry(given: Any) -> Entry:
    conda, pip = ([_checked(each, _FIELDS[kind]) for each in given[kind]] for kind in ("conda", "pip"))
    return Entry(
        name=str(given["name"]),
        arch=str(given["arch"]),
        glibc=str(given["glibc"]),
        hosts=[*map(str, given["hosts"])],
        labels={} if given["labels"] == {} else _labels(given["labels"]),
        asked=[*map(str, given["asked"])],
        conda=sorted(map(_conda_package, conda), key=lambda each: each["name"]),
        pip=[*map(_pip_package, pip)],
        image=_checked(given, {"name": ".*", "image": f"(sha256:{_HASH})?"})["image"],
        basis=_basis(given["basis"]) if "basis" in given else None,
    )


def _labels(given: Any) -> Labels:
    release = {"framework": ".+", "version": ".+"} if "framework" in given else {"tensorflow": ".+"}
    variant = {"variant": ".+"} if "variant" in given else {}
    labels = _checked(given, {"accelerator": ".+", **release, **variant, "python": ".*"})
    return cast(Labels, {**labels, "wishes": {**given["wishes"]}})


def _checked(line: Any, fields: dict[str, str]) -> dict[str, str]:
    """These fields of a mapping, each of which must match its pattern. An error names the line by its first field."""
    found = {key: dict(line).get(key) or "" for key in fields}
    for key, value in found.items():
        if not re.fullmatch(fields[key], value, re.ASCII):
            raise ValueError(f"the {key} of {next(iter(found.values()))!r} cannot be {value!r}")
    return found


def _conda_package(line: dict[str, str]) -> CondaPin:
    name, version, build = line["file"].removesuffix(".conda").removesuffix(".tar.bz2").rsplit("-", 2)
    package: CondaPin = {
        "name": name,
        "version": version,
        "build": build,
        "file": line["file"],
        "subdir": line["subdir"],
        "sha256": line["sha256"],
        "size": int(line["size"]),
    }
    return {**package, "channel": line["channel"]} if line["channel"] else package


def _pip_package(line: dict[str, str]) -> PipPin:
    return {
        "name": line["name"],
        "version": line["version"] or None,
        "sha256": line["sha256"].split(),
        "size": int(line["size"]),
        "source": bool(line["source"]),
        "direct": line["url"] or None,
    }


class _Line(dict[str, object]):
    """A mapping that is written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line.items(), flow_style=True)
)
