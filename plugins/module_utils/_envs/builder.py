"""Running the code of source packages: never as root, and without the site's credentials."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
import re
import shutil
import stat
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Iterable, Iterator, Mapping, Sequence
from urllib.parse import unquote

from .._access import gateway
from .._access.route import system_bundle
from .._access.site_settings import SiteSettings
from .._base import disk_space, progress, sandbox, temporary
from .._base.errors import StackError
from .._base.process import Account, Completed, run
from .._in_env import confine
from . import tools

_ATTEMPTS = 3
_CONFINE = inspect.getsource(confine)  # Read now: a shared root's owner cannot open the archive that we run from.
_NO_COMPILER = re.compile(r"'(gcc|g\+\+|cc|c\+\+)'( failed)?: No such file|No such file or directory: '(gcc|g\+\+)'")
_LOCAL_PATH = re.compile(r"""(?:file://|(?<![^\s"',=]))(/[^\s"',#@;\[]+)""")


@dataclass(frozen=True)
class Builder:
    account: Account
    home: Path
    env: dict[str, str]
    python: Path
    access: gateway.NetworkAccess
    paths: dict[str, list[str]]  # For `confine`.
    caller: int  # The user whose files the results become.

    def write(self, name: str, lines: Iterable[str] | bytes) -> str:
        return sandbox.write_lines(self.home / name, lines, self.account)

    def read(self, name: str) -> str:
        with self._open(self.home / name) as file:
            return file.read().decode()

    def run(self, command: Sequence[str]) -> Completed:
        """Run it in the builder's home. No process of it outlives the call."""
        confined = [str(self.python), "-I", "-S", "-c", _CONFINE, json.dumps(self.paths), *command]
        done = run(confined, timeout=tools.TIMEOUT_SECONDS, env=self.env, cwd=self.home, account=self.account)
        temporary.end_processes(self.account)
        if done.ok:
            return done
        # Everything that a build writes is in its home, which lies in a scratch folder.
        full = disk_space.advice(done.stdout + done.stderr, self.home.parent.parent, "TMPDIR")
        if full:
            raise StackError(f"{full}\n{done.output}")
        return Completed(done.status, done.stdout, self.access.explained(done.stderr))

    def wheels(self, requirements: Mapping[str, str], destination: Path) -> list[str]:
        """Build each requirement, given by its name, and return the wheels' paths."""
        built: list[str] = []
        for name, requirement in requirements.items():
            options = ["--no-deps", f"--wheel-dir=wheels/{name}", "-r", self.write(f"{name}.txt", [requirement])]
            with progress.step(
                "building wheels from source", lambda: progress.Amount(len(built), len(requirements), "built")
            ):
                done = self.run([str(self.python), "-m", "pip", "wheel", *options])
            if "DO NOT MATCH THE HASHES" in done.stderr:
                raise StackError(
                    f"The source of {name} does not have the hash that the requirements, the lock or the index "
                    f"give for it. Check the index before you trust it.\n{done.output}"
                )
            if not done.ok:
                needs = "install what its build needs"
                if _NO_COMPILER.search(done.stdout + done.stderr):
                    needs = "add gcc and gxx to the conda packages, since this host has no compiler"
                raise StackError(
                    f"{name} has no wheel, and building it as '{self.account.name}' failed. Choose a version or an "
                    f"older Python that has a wheel, take it from conda, or {needs}.\n{done.output}"
                )
            for wheel in self.home.glob(f"wheels/{name}/*.whl"):
                with self._open(wheel) as source, _acting_as(self.caller), (destination / wheel.name).open(
                    "wb"
                ) as copy:
                    shutil.copyfileobj(source, copy)
                built.append(str(destination / wheel.name))
        return built

    @contextlib.contextmanager
    def _open(self, path: Path) -> Iterator[BinaryIO]:
        """Open a result of the build. Package code could have left a link there, to a file that only we can read."""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            inside = Path(os.path.realpath(self.home)) in Path(os.path.realpath(path)).parents
            if not (inside and stat.S_ISREG(status.st_mode) and status.st_uid == self.account.uid):
                raise StackError(f"A package's build replaced {path.name} with a link. Do not trust that package.")
            yield file


def download(command: Sequence[str | Path], env: Mapping[str, str]) -> Completed:
    """Run a download by pip a few times. Before release 25.1, pip does not retry a transfer that breaks off."""
    for __ in range(_ATTEMPTS):
        done = run(command, timeout=tools.TIMEOUT_SECONDS, env=env)
        if done.ok:
            break
    return done


def pip_certificates(environ: Mapping[str, str]) -> dict[str, str]:
    """Point pip at the site's certificates. conda's pip trusts only those that it came with."""
    certificates = environ.get("PIP_CERT") or environ.get("SSL_CERT_FILE") or system_bundle()
    return {"PIP_CERT": certificates} if certificates else {}


@contextlib.contextmanager
def builder_for(python: Path, uv: Path, environ: Mapping[str, str], requirements: Sequence[str]) -> Iterator[Builder]:
    """Set up an account and a home in which package code can run.

    `environ` has the site's settings with their credentials. `requirements` are all that it may be asked to build.
    """
    settings, caller = SiteSettings.read(environ, requirements), os.geteuid()
    variables = {**settings.variables, **pip_certificates(settings.variables)}
    named = _local_paths([*requirements, *variables.values(), *settings.uv_files.values()])
    uses_ssh = any("ssh://" in each for each in requirements)
    if uses_ssh and os.getuid() != 0 and "SSH_AUTH_SOCK" in environ:
        variables["SSH_AUTH_SOCK"] = environ["SSH_AUTH_SOCK"]
    hidden = _hidden(
        Path(os.path.realpath(environ.get("HOME") or Path.home())), settings.private_files, uses_ssh=uses_ssh
    )
    # In a shared root, root acts as its owner. It does so for this build only if that needs the owner's keys or files.
    needs_the_owner = uses_ssh or not all(map(temporary.is_open_to_all, _local_paths(requirements)))
    with contextlib.ExitStack() as stack:
        access = stack.enter_context(gateway.opened(settings.keys, settings.route, python.parent))
        if os.getuid() == 0 and not needs_the_owner and sandbox.root_opens_any_folder():
            stack.enter_context(_acting_as(0))
        homes = stack.enter_context(contextlib.ExitStack())  # The home goes after the account's processes.
        account = stack.enter_context(temporary.spare_account())
        home = homes.enter_context(sandbox.home_of(account, python))
        env = {
            **variables,
            **access.variables,
            **sandbox.clean_environment(account, home),
            **_write_settings(home, account, settings.uv_files),
            "PATH": f"{python.parent}:{sandbox.SYSTEM_PATH}",
            "UV_CACHE_DIR": str(home / "uv"),
            "NO_COLOR": "1",
        }
        prefixes = [each.parent.parent for each in (python, Path(os.path.realpath(python)))]
        needed = map(os.path.realpath, [*prefixes, uv, home, *named, *_local_paths(access.variables.values())])
        visible = [each for each in needed if not any(path.startswith(f"{each.rstrip('/')}/") for path in hidden)]
        yield Builder(account, home, env, python, access, {"hidden": hidden, "visible": visible}, caller)


def _write_settings(home: Path, account: Account, uv_files: Mapping[str, str]) -> dict[str, str]:
    """Write uv's files without their credentials. Returns the variables that keep the tools from the real ones."""
    for level in ("user", "system"):
        (home.parent / level / "uv").mkdir(parents=True)
        file = Path(sandbox.write_lines(home.parent / level / "uv/uv.toml", [uv_files.get(level, "")], account))
        for each, mode in ((file, 0o600), (file.parent, 0o755), (file.parent.parent, 0o755)):
            each.chmod(mode)
    end_search_for_settings(home.parent)
    folders = {"XDG_CONFIG_HOME": str(home.parent / "user"), "XDG_CONFIG_DIRS": str(home.parent / "system")}
    return {**folders, "PIP_CONFIG_FILE": os.devnull}


def end_search_for_settings(folder: Path) -> None:
    """Stop uv's search for settings at this folder. It looks in all those above, and anyone can write to /tmp."""
    Path(sandbox.write_lines(folder / "pyproject.toml", ["[tool.uv.workspace]"])).chmod(0o644)


def _local_paths(texts: Iterable[str]) -> list[Path]:
    found = (unquote(each) for text in texts for each in _LOCAL_PATH.findall(text))
    return [Path(each) for each in found if os.path.exists(each)]


def _hidden(home: Path, files: Iterable[Path], *, uses_ssh: bool) -> list[str]:
    """The files with credentials that we know of, and the dot files in the user's home, where programs keep theirs."""
    dot_files = [each for each in home.glob(".*") if not (uses_ssh and each.name == ".ssh")]
    targets = (Path(os.path.realpath(each)) for each in dot_files if each.is_symlink() and os.path.exists(each))
    # A link such as ~/.cache often leads to another disk. One that leads to the system's files hides nothing.
    theirs = [each for each in targets if each.stat().st_uid == os.geteuid() != 0 and each not in (home, *home.parents)]
    named = (os.path.realpath(each) for each in files if os.path.isfile(each))
    return sorted({*map(str, (*dot_files, *theirs)), *named})


@contextlib.contextmanager
def _acting_as(uid: int) -> Iterator[None]:
    before = os.geteuid()
    os.seteuid(uid)
    try:
        yield
    finally:
        os.seteuid(before)
