"""A generation whose framework is an image's: the user's packages on top of it, and the launcher."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Callable

from ..._access import gateway, indexes
from ..._access.site_settings import SiteSettings
from ..._base import program, stored, temporary
from ..._base.errors import StackError
from ..._base.process import Account, run
from ..._base.sandbox import write_lines
from ..._frameworks import known_frameworks
from .. import finishing, hashes, tools
from ..builder import pip_certificates
from ..generation import Generation
from ..recipe import Recipe
from . import added_images, docker_run, inside, launcher, pulling
from .docker_run import INSIDE, Container

_INDEX_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS", "PIP_TRUSTED_HOST")
_COMMANDS = ("python3", "jupyter-lab", "run")
# Makes a virtual environment that sees the image's packages. system_site_packages would miss an image's own virtual
# environment, and would let ~/.local in.
_MAKE_ENVIRONMENT = """
import glob, site, sys, venv
venv.create(sys.argv[1], symlinks=True)
folders = [each for each in sys.path if each and each != site.USER_SITE and not each.startswith(sys.argv[1])]
with open(glob.glob(sys.argv[1] + "/lib/python*/site-packages")[0] + "/image.pth", "w") as file:
    file.writelines("import site; site.addsitedir(%a)\\n" % each for each in folders if each.endswith("-packages"))
"""


def fill(target: Generation, recipe: Recipe, digest: str) -> str:
    """Pull the image, fill the generation's folder, and return the image's digest."""
    before = added_images.present()
    image = pulling.pull(recipe.image, digest, recipe.mirrors)
    added_images.note(target.layout, image, before)
    own = inside.ContainerSettings(image=image, prefix=str(target.prefix), accelerator=recipe.labels["accelerator"])
    folder = target.prefix / INSIDE
    folder.mkdir(parents=True)
    with temporary.spare_account() as builder:
        _give(folder, builder)
        work = Container(image, own["prefix"], "cpu", builder, str(folder))
        _run(work, f"Starting Python in {recipe.image}", ["python3", "-c", _MAKE_ENVIRONMENT, str(folder)], {})
        (target.prefix / "lib").symlink_to(f"{INSIDE}/lib")
        finishing.install_startup(target, recipe)
        if recipe.pip:
            _install(work, target, recipe)
        _give(folder, Account.current())
    stored.save(target.prefix / inside.SETTINGS, own)
    _write_launcher(target.prefix / "bin", own)
    return image.partition("@")[2]


def _install(work: Container, target: Generation, recipe: Recipe) -> None:
    """Install with the image's own pip. It keeps what the image has, unless a requirement or a hash demands more."""
    environ = indexes.with_sources(indexes.uv_environment(indexes.inherited()), recipe.mirrors, recipe.wheel_sources)
    if not any(name.lower().endswith("_proxy") for name in environ):
        environ.update(_proxies_of_dockers_client())
    settings = SiteSettings.read(environ, [*recipe.pip, *recipe.constraints])
    with gateway.opened(settings.keys, settings.route) as access:
        variables = {name: value for name, value in settings.variables.items() if name in _INDEX_VARIABLES}
        variables.update(pip_certificates(environ), PIP_NO_CACHE_DIR="1", PIP_DISABLE_PIP_VERSION_CHECK="1")
        variables.update(access.variables)
        if "PIP_CERT" in variables:
            work.options = [f"--volume={variables['PIP_CERT']}:/run/site.crt:ro"]
            variables.update({name: "/run/site.crt" for name in gateway.BUNDLE_VARIABLES if name in variables})

        def pip(*options: str, **lists: list[str]) -> None:
            files = {key: write_lines(target.prefix / f"{key}s.txt", lines) for key, lines in lists.items()}
            for each in files.values():
                Path(each).chmod(0o644)
            argv = [work.python, "-m", "pip", "install", "--quiet", *options, *(f"--{k}={v}" for k, v in files.items())]
            try:
                _run(work, "Installing the pip requirements", argv, variables)
            except StackError as error:
                raise StackError(access.explained(str(error))) from None

        _install_with_hashes(pip, target, recipe)
    framework = known_frameworks.of(recipe.labels)
    twins = [name for name in target.distributions() if name in framework.distributions]
    if twins:
        raise StackError(
            f"A pip requirement brought {twins[0]}, which would hide the {framework.title} of {recipe.image}. Pin "
            f"that requirement to a release that accepts the image's {framework.title}."
        )


def _install_with_hashes(pip: Callable[..., None], target: Generation, recipe: Recipe) -> None:
    """pip checks either all hashes or none, so the packages that have some are installed apart."""

    def checked(requirements: list[str]) -> None:
        lines = [hashes.with_options(each, recipe.hashes[hashes.project_of(each)]) for each in requirements]
        if lines:
            pip("--no-deps", "--ignore-installed", requirement=lines)

    checked([each for each in recipe.pip if hashes.project_of(each) in recipe.hashes])
    before = target.distributions()
    pip(requirement=recipe.pip, constraint=recipe.constraints)
    # A constraint's hashes count if its package turned out to be needed.
    came = {name: version for name, version in target.distributions().items() if before.get(name) != version}
    checked([f"{name}=={version}" for name, version in came.items() if name in recipe.hashes])


def _proxies_of_dockers_client() -> dict[str, str]:
    file = Path(os.environ.get("DOCKER_CONFIG") or Path.home() / ".docker", "config.json")
    try:
        given = json.loads(file.read_bytes())["proxies"]["default"]
        return {
            f"{kind}_proxy": given[f"{kind}Proxy"] for kind in ("http", "https", "all", "no") if f"{kind}Proxy" in given
        }
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def _run(work: Container, purpose: str, argv: list[str], variables: dict[str, str]) -> None:
    unset = [each for each in docker_run.NO_PROXIES if each[:-1] not in variables]
    line = work.command(argv, ["HOME=/tmp", f"USER={work.account.name}", *unset, *variables])
    try:
        done = run(line, timeout=tools.TIMEOUT_SECONDS, env={**os.environ, **variables})
    finally:
        work.remove()
    if not done.ok:
        raise StackError(f"{purpose} failed: it {done.ending}.\n{done.output}")


def _give(top: Path, account: Account) -> None:
    if os.geteuid() == 0:
        for folder, folders, files in os.walk(top):
            for path in (folder, *(f"{folder}/{name}" for name in (*folders, *files))):
                os.lchown(path, account.uid, account.gid)


def _write_launcher(folder: Path, own: inside.ContainerSettings) -> None:
    python = program.python("The launcher") if os.geteuid() == 0 else program.users_python()
    folder.mkdir()
    (folder / "python").write_bytes(f"#!{python} -I\n".encode() + program.archive(launcher, own))
    (folder / "python").chmod(0o755)
    for name in _COMMANDS:
        (folder / name).symlink_to("python")
