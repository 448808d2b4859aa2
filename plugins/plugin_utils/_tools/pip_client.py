"""Downloads one pinned wheel with whatever pip this machine has, so that its index settings apply."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from pathlib import Path
from typing import Iterable

from ...module_utils._access import indexes
from ...module_utils._base.errors import StackError
from ...module_utils._base.process import run
from ...module_utils._base.secret import Secret
from ...module_utils._envs.builder import download, pip_certificates

_TIMEOUT_SECONDS = 1800
_DEBIAN_WHEELS = "usr/share/python-wheels"
_ONE_CHECKED_WHEEL = ("--no-deps", "--only-binary=:all:", "--require-hashes")
_UNATTENDED = ("--no-cache-dir", "--disable-pip-version-check", "--no-input", "--quiet")


class Pip:
    def __init__(self, scratch: Path, index: Secret | None) -> None:
        mirror = indexes.for_pip({"UV_INDEX_URL": index.reveal()}) if index else {}
        self._env = {**os.environ, **mirror, **pip_certificates(indexes.uv_environment(os.environ))}
        self.scratch = scratch
        self._command = _pip_command(scratch)

    def download(self, name: str, version: str, hashes: Iterable[str], platform: str | None = None) -> Path:
        folder = self.scratch / name
        folder.mkdir()
        wanted = folder / "requirements.txt"  # pip takes hashes only from a file.
        options = " ".join(f"--hash=sha256:{each}" for each in hashes)
        wanted.write_text(f"{name}=={version} {options}", encoding="utf-8")
        command = [*self._command, "download", *_ONE_CHECKED_WHEEL, *_UNATTENDED]
        command += [f"--platform={platform}"] if platform else []
        done = download([*command, "--dest", folder, "--requirement", wanted], self._env)
        if not done.ok:
            raise StackError(
                f"The controller cannot download {name} {version} from its package index. "
                f"Check its network, proxy variables, gpu_host_mirrors and pip's index-url.\n{done.output}"
            )
        return next(folder.glob("*.whl"))


def _pip_command(scratch: Path) -> list[str]:
    """The command that runs pip. Debian's Python has none, and neither has an Ansible that pipx or uv installed.

    There pip is run straight from its wheel: one that came with Python, or else the one in Debian's package.
    """
    if run([sys.executable, "-m", "pip", "--version"], timeout=60).ok:
        return [sys.executable, "-m", "pip"]
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    wheel = _pip_wheel_in(bundled) or _pip_wheel_in(Path("/", _DEBIAN_WHEELS)) or _pip_wheel_from_apt(scratch / "apt")
    if wheel is None:
        raise StackError(f"{sys.executable} has no pip, and none could be fetched. Install pip, or check the network.")
    return [sys.executable, str(wheel / "pip")]


def _pip_wheel_in(folder: Path) -> Path | None:
    return next(folder.glob("pip-*.whl"), None)


def _pip_wheel_from_apt(folder: Path) -> Path | None:
    """Download and unpack Debian's package. With its lists in `folder`, apt needs no root and changes nothing."""
    if not shutil.which("apt-get"):
        return None
    (folder / "lists" / "partial").mkdir(parents=True)
    apt = [
        "apt-get",
        "-qq",
        f"-oDir::State::Lists={folder}/lists",
        f"-oDir::Cache={folder}",
        "-oAPT::Sandbox::User=root",
    ]
    run([*apt, "update"], timeout=_TIMEOUT_SECONDS)
    run([*apt, "download", "python3-pip-whl"], timeout=_TIMEOUT_SECONDS, cwd=folder)
    for package in folder.glob("*.deb"):
        run(["dpkg-deb", "--extract", package, folder], timeout=60)
    return _pip_wheel_in(folder / _DEBIAN_WHEELS)
