"""Puts a lock's packages, and the tools that install them, into a bundle, and finds them there again."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

from ...module_utils._base import delivery
from ...module_utils._base.errors import StackError
from ...module_utils._base.operating_system import glibc
from ...module_utils._base.text import count, numbers, size
from ...module_utils._contracts.bundled_files import BundledPackage
from ...module_utils._contracts.package_pins import PipPin
from ...module_utils._envs import tools
from ...module_utils._envs.platform import Platform
from ...module_utils._envs.recipe import Recipe, project_name
from .._lock.file import Entry
from .._lock.resolver import Resolver
from .._tools import condarc
from .._tools.fetch import fetch
from .folder import Bundle, tool_path


def require(bundle: Bundle, entry: Entry) -> None:
    """Refuse unless the bundle has all that it takes to install this entry."""
    if entry.digest not in bundle.manifest["environments"]:
        raise bundle.lacks(f"the packages of {entry}")
    for tool, version in tools.VERSIONS.items():
        if tool_path(tool, entry.arch) not in bundle.files:
            raise bundle.lacks(f"{tool} {version} for {entry.arch}")


def files(bundle: Bundle, digest: str) -> dict[str, BundledPackage]:
    """The file of each package of the lock's entry with this digest, as a recipe's `bundled` lists them."""
    return {key: {"path": path, **bundle.files[path]} for key, path in bundle.manifest["environments"][digest].items()}


def gather(bundle: Bundle, entry: Entry, recipe: Recipe, resolver: Resolver, announce: Callable[[str], None]) -> None:
    """Download what the bundle lacks of an entry's packages, and of the tools for its architecture."""
    for tool in tools.VERSIONS:
        if tool_path(tool, entry.arch) not in bundle.files:
            bundle.add(tool_path(tool, entry.arch), fetch(tool, entry.arch, condarc.read(), announce, recipe.mirrors))
    if entry.digest in bundle.manifest["environments"]:
        return
    platform = Platform(entry.arch, entry.glibc)
    held = {each.get("built_from", each["sha256"]): path for path, each in bundle.files.items()}
    # An empty path marks a package that is still to be downloaded.
    paths = {f"conda {each['name']}": held.get(each["sha256"], "") for each in entry.conda}
    paths |= {f"pip {each['name']}": next(filter(None, map(held.get, _identities(each))), "") for each in entry.pip}
    conda = [each for each in entry.conda if not paths[f"conda {each['name']}"]]
    pip = [each for each in entry.pip if not paths[f"pip {each['name']}"]]
    total = size(sum(each["size"] for each in conda) + sum(each["size"] for each in pip))
    announce(f"{entry.name}: gathering {count(len(conda) + len(pip), 'package')} (about {total} to download)")
    for each, archive in zip(conda, resolver.archives(recipe, platform, conda) if conda else [], strict=True):
        if delivery.digest(archive) != each["sha256"]:
            raise StackError(f"The channel's {each['file']} does not have the locked checksum. Check the mirror.")
        paths[f"conda {each['name']}"] = _add(bundle, f"conda-forge/{each['subdir']}/{each['file']}", archive)
    with tempfile.TemporaryDirectory(dir=bundle.folder, prefix=".wheels-") as folder:
        built = {each["name"]: _identities(each)[0] for each in pip if each["source"]}
        for wheel in resolver.wheels(recipe, platform, entry.conda, pip, Path(folder)) if pip else []:
            name = project_name(wheel.name.partition("-")[0])
            if name in built:
                _require_portable(wheel, platform)
            paths[f"pip {name}"] = path = _add(bundle, f"wheels/{wheel.name}", wheel)
            if name in built:
                bundle.files[path]["built_from"] = built[name]
    bundle.manifest["environments"][entry.digest] = paths


def _identities(package: PipPin) -> list[str]:
    """What identifies a package's file: its hashes, or else its address, which for git includes the commit."""
    return package["sha256"] or [package["direct"] or f"{package['name']}=={package['version']}"]


def _add(bundle: Bundle, name: str, source: Path) -> str:
    if name in bundle.files and bundle.files[name]["sha256"] != delivery.digest(source):
        raise StackError(f"{bundle.folder} has another file named {name}. Make the bundle in a new folder.")
    return bundle.add(name, source)


def _require_portable(wheel: Path, platform: Platform) -> None:
    fits = tools.architecture() == platform.arch and numbers(glibc() or "") <= numbers(platform.glibc)
    if not (fits or wheel.name.endswith("-any.whl")):
        raise StackError(
            f"{wheel.name} had to be compiled here, and may not run on {platform.arch} with glibc {platform.glibc}. "
            "Make the bundle on such a machine, or choose a release that has a wheel."
        )
