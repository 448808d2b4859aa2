"""Python packages, through uv."""

from __future__ import annotations

import dataclasses
import os
import re
from pathlib import Path
from typing import Callable, ContextManager, Iterable, Sequence

from .._access import indexes, site_settings
from .._base import progress, traffic
from .._base.errors import StackError
from .._base.process import Completed, run
from .._base.sandbox import SYSTEM_PATH, write_lines
from .._base.text import count, holds_credentials, listing, redact
from .._contracts.package_pins import PipPin
from . import cuda_majors, elsewhere, exact_packages, hashes, pylock, tools, uploads, uv_calls
from .builder import Builder, builder_for, download, end_search_for_settings, pip_certificates
from .conda_share import INSTALLERS, CondaShare
from .generation import Generation
from .platform import Platform
from .recipe import Recipe, project_name

_NEEDS_BUILD = re.compile(
    r"no usable wheels|building (from source|source distributions)[^\n]* disabled|--no-build", re.IGNORECASE
)
_Reader = Callable[[str], str]


class Wheels:
    def __init__(
        self,
        generation: Generation,
        recipe: Recipe,
        workspace: Path,
        platform: Platform | None = None,
        *,
        python_options: Sequence[str] = (),
        until: Callable[[], bool] | None = None,
    ) -> None:
        """`python_options` give uv another Python than the generation's. uv is stopped once `until` returns true."""
        self._generation = generation
        self._platform = [f"--python-platform={platform.for_uv}"] if platform else []
        self._program = tools.path(generation.layout, "uv")
        self._python = python_options or ["--python", str(generation.python)]
        self._until = until
        self._recipe = recipe
        self._workspace = workspace
        self._share = CondaShare(recipe, generation.distributions())
        sources = uv_calls.sources(recipe, uploads.folder(generation.layout) / "wheels" if recipe.bundled else None)
        own = uv_calls.own_variables(generation.layout.cache / "uv", workspace)
        self._env = {**sources, **own}
        self._always_built = {*map(project_name, site_settings.always_built(self._env))}
        self._offline = {**own, "PATH": SYSTEM_PATH, "LANG": "C.UTF-8", "UV_NO_CONFIG": "1"}

    def resolve(self, preferences: Sequence[str], beside: dict[str, str] | None = None) -> list[PipPin]:
        """`beside` has the versions of conda's distributions, where they are not those of the generation.

        The result has a placeholder for each project that is needed and that conda must install.
        """
        share = self._share if beside is None else CondaShare(self._recipe, beside)
        recipe = dataclasses.replace(self._recipe, from_conda=share.in_its_versions)
        preferences, hidden = [*preferences, *share.preferences], share.hidden

        def compiled(recipe: Recipe, write: elsewhere.Writer, uv: Callable[..., Completed], read: _Reader) -> Completed:
            while True:
                with progress.step("choosing Python packages"):
                    done = uv(*uv_calls.compiling(recipe, write, preferences, hidden), *self._platform)
                fuller = elsewhere.with_needed(recipe, pylock.parse(read(uv_calls.OUTPUT)) if done.ok else [])
                if fuller == recipe:
                    return done
                recipe = fuller

        if recipe.wheels_first and not self._always_built:
            done = compiled(recipe, self._write, lambda *arguments: self._uv(*arguments, "--no-build"), self._read)
            if done.ok or not _NEEDS_BUILD.search(done.stderr):
                self._require(done)
                return _with_one_cuda(recipe, self._resolved(self._read(uv_calls.OUTPUT), self._workspace))
        # Reading a source package's dependencies can run its code.
        with self._builder([*recipe.pip, *recipe.constraints, *recipe.companions, *recipe.companion_bounds]) as builder:
            public = elsewhere.for_a_builder(recipe)
            while True:
                done = compiled(public, builder.write, lambda *each: builder.run(self._command(*each)), builder.read)
                if done.ok or share.unavailable(done.stderr) <= hidden:
                    break
                hidden |= share.unavailable(done.stderr)
            self._require(done)
            return share.left_to_pip(_with_one_cuda(recipe, self._resolved(builder.read("pylock.toml"), builder.home)))

    def install(self, packages: list[PipPin], uncached: Sequence[PipPin] = ()) -> None:
        """`uncached` are those that must be downloaded, which the progress bar counts."""
        packages = hashes.enforced(packages, self._recipe)
        command = self._installing(packages, self._build(packages, self._workspace))
        with progress.step(f"installing {count(len(packages), 'Python package')}", download_measure(uncached)):
            done = self._uv(*command)
            # The lock may be newer than uv's cached copy of the index.
            if "No solution found" in done.stderr and not self._recipe.bundled:
                done = self._uv(*command, "--refresh")
        self._require(done, installing=True)
        site = self._generation.site_packages
        # conda's setuptools leaves this behind when it is replaced.
        if site and not (site / "_distutils_hack").exists():
            (site / "distutils-precedence.pth").unlink(missing_ok=True)
        self._check_against_conda(packages)

    def _installing(self, packages: list[PipPin], built: list[str]) -> list[str]:
        """The arguments of `uv pip` that install the packages. `built` has the wheels of the source packages."""
        unsafe = sorted(self._always_built & {each["name"] for each in packages})
        if unsafe:
            raise StackError(
                f"This host's uv.toml has {listing(unsafe)} under no-binary, so uv would run a build with the rights "
                "and the credentials of the user who installs. Remove that setting."
            )
        lines = [*(_pinned(each) for each in packages if not each["source"]), *built]
        options = ["--no-deps", "--no-build", "--verify-hashes", "--no-compile-bytecode"]
        options += ["--no-index"] if self._recipe.bundled else []
        # uv would keep conda's copy of the same version, whose files the user's hashes do not describe.
        options += [f"--reinstall-package={name}" for name in self._recipe.hashes if name in self._share.held]
        command = ["install", *options, "--requirements", self._write("locked.txt", lines)]
        ties = [] if self._recipe.bundled else elsewhere.ties(self._recipe, self._write, lines)
        return [*command, *(f"--requirements={each}" for each in ties)]

    def download(self, packages: list[PipPin], platform: Platform, folder: Path) -> None:
        """Put a wheel for each package into the folder, building it if need be. pip does this, since uv cannot."""
        packages = hashes.enforced(packages, self._recipe)
        self._build(packages, folder)
        rest = [each for each in packages if not each["source"]]
        for index in self._recipe.own_indexes:
            own = [each for each in rest if each["name"] in index["projects"] and not each["direct"]]
            rest = [each for each in rest if each not in own]
            pages = ",".join(f"{elsewhere.address(self._recipe, index).reveal()}{each['name']}/" for each in own)
            only_these = {**self._env, "UV_FIND_LINKS": pages, "PIP_NO_INDEX": "1"}
            self._download(own, platform, folder, only_these, f"gpu_host_mirrors.{index['mirror']} and the network")
        self._download(rest, platform, folder, self._env, "the controller's index settings")

    def _download(
        self, packages: list[PipPin], platform: Platform, folder: Path, sources: dict[str, str], suspects: str
    ) -> None:
        wanted = write_lines(folder / "wanted", map(_pinned, packages))
        options = ["--no-deps", "--only-binary=:all:", "--no-cache-dir", "--no-input", "--quiet", *platform.for_pip]
        command = ["-m", "pip", "download", *options, f"--dest={folder}", "-r", wanted]
        env = {**sources, **indexes.for_pip(sources), **pip_certificates(sources), "TMPDIR": str(folder)}
        with progress.step(f"downloading {count(len(packages), 'wheel')}", download_measure(packages)):
            done = download([self._generation.python, *command], env) if packages else None
        if done and not done.ok:
            raise StackError(f"Downloading the wheels failed. Check {suspects}.\n{done.output}")

    def exported(self, packages: list[PipPin]) -> str:
        """The packages as a pylock.toml, without credentials."""
        lines = [_pinned(each) for each in packages]
        with self._builder(lines) as builder:
            options = ["--no-deps", "--no-header", "--output-file=pylock.toml", *self._platform]
            ties = elsewhere.ties(elsewhere.for_a_builder(self._recipe), builder.write, lines)
            done = builder.run(self._command("compile", builder.write("locked.txt", lines), *ties, *options))
            self._require(done)
            text = builder.read("pylock.toml")
            found = self._resolved(text, builder.home)
        differences = exact_packages.changes({"conda": [], "pip": packages}, {"conda": [], "pip": found})
        if differences:
            raise StackError(f"The index no longer has what the lock names: {', '.join(differences)}.")
        return redact(re.sub(r"(?<=://)[^/\"]*@", "", text))  # An index can put credentials in its own links.

    def _builder(self, requirements: Sequence[str]) -> ContextManager[Builder]:
        named = [*requirements, *elsewhere.addresses(self._recipe)]
        return builder_for(self._generation.python, self._program, self._env, named)

    def _build(self, packages: list[PipPin], folder: Path) -> list[str]:
        """Build a wheel in `folder` for each source package, and return their paths."""
        sources = {each["name"]: _pinned(each) for each in packages if each["source"]}
        if not sources:
            return []
        with self._builder(list(sources.values())) as builder:
            return builder.wheels(sources, folder)

    def _write(self, name: str, lines: Iterable[str] | bytes) -> str:
        return write_lines(self._workspace / name, lines)

    def _read(self, name: str) -> str:
        return (self._workspace / name).read_text(encoding="utf-8")

    def _resolved(self, text: str, folder: Path) -> list[PipPin]:
        """The packages of a pylock.toml that uv wrote in `folder`."""
        packages = pylock.parse(text)
        for each in packages:
            if each["direct"] and "://" not in each["direct"]:  # uv writes paths relative to its output.
                each["direct"] = Path(os.path.normpath(folder / each["direct"])).as_uri()
            if each["direct"] and holds_credentials(each["direct"]):
                raise StackError(
                    f"A package needs {each['name']} from {redact(each['direct'])}, an address with credentials, "
                    "which every user could then read. Remove them from that package, and put them in ~/.netrc."
                )
        for each in filter(elsewhere.is_placeholder, packages):
            if each["name"] in self._recipe.hashes:
                raise StackError(
                    f"{each['name']} comes from conda here, so it cannot have the hash of a wheel. Remove its --hash."
                )
        return hashes.enforced(packages, self._recipe)

    def _require(self, done: Completed, *, installing: bool = False) -> None:
        if not done.ok:
            full_disk = self._generation.layout.full_disk_advice(done.stderr)
            advice = full_disk or uv_calls.advice(done, self._recipe, installing=installing)
            raise StackError(f"{advice}\n{elsewhere.reworded(done.output)}")

    def _check_against_conda(self, packages: list[PipPin]) -> None:
        """Check that conda's packages and pip's fit each other, which neither resolver has seen in full."""
        report = self._uv("check", env=self._offline).stderr if self._share.held.keys() - INSTALLERS else ""
        clashes = self._share.clashes(report, packages)
        if clashes:
            advice = "The pip requirements conflict with the conda packages. Pin a conda version that fits."
            raise StackError("\n".join([advice, *clashes]))

    def _command(self, *arguments: str) -> list[str]:
        return [str(self._program), "pip", *arguments, *self._python, "--system-certs"]

    def _uv(self, *arguments: str, env: dict[str, str] | None = None) -> Completed:
        """Run uv with our own rights and credentials. Use it only for what runs no package code."""
        if not (self._workspace / "pyproject.toml").exists():
            end_search_for_settings(self._workspace)
        command, env = self._command(*arguments), env or self._env
        return run(command, timeout=tools.TIMEOUT_SECONDS, env=env, cwd=self._workspace, until=self._until)


def _with_one_cuda(recipe: Recipe, packages: list[PipPin]) -> list[PipPin]:
    mixed = cuda_majors.mixed(recipe, packages)
    if mixed:
        raise StackError(
            f"The requirements need both {mixed[0]} and {mixed[1]}, which are for two major releases of CUDA. "
            "A second framework is the usual cause: give it an environment of its own, "
            "or pin a release of it for the same CUDA."
        )
    return packages


def download_measure(packages: Sequence[PipPin]) -> progress.Measure:
    """Its total is the size of their wheels, if the index gives every one."""
    sizes = [each.get("size") or 0 for each in packages if not each["source"]]
    return traffic.downloaded(sum(sizes) if all(sizes) else 0)


def _pinned(package: PipPin) -> str:
    pin = (
        f"{package['name']} @ {package['direct']}" if package["direct"] else f"{package['name']}=={package['version']}"
    )
    return hashes.with_options(pin, package["sha256"])
