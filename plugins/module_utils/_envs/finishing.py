"""The last touches that make a generation work for everyone, with or without activation."""

from __future__ import annotations

import inspect
import os
import stat
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from .._base import stored
from .._base.process import run
from .._contracts.environment_request import (
    Labels,
    RocmInUse,
)
from .._frameworks import known_frameworks
from .._in_env import driver_probe, kfd_probe, personal_rules, startup, venv_link
from . import activation, inventory, rocm_libraries, self_service, venvs
from .generation import Generation
from .recipe import Recipe, project_name

STARTUP_MODULE = "_gpulab_startup"
# Read now: a shared root's owner cannot open the archive that Ansible runs us from.
_SOURCES = {module: inspect.getsource(module) for module in (driver_probe, kfd_probe, startup, venv_link)}


def prepare(target: Generation, recipe: Recipe) -> None:
    if not recipe.image:
        _write(target, _files(target, recipe))
    if os.geteuid() == 0 or target.layout.shared:
        _open_to_everyone(target.prefix)


def install_startup(target: Generation, recipe: Recipe) -> None:
    """Write only the start-up hook. A container environment needs no more, since its Python is the image's."""
    _write(target, _startup_files(target, recipe))


def renew(target: Generation) -> None:
    """Replace an outdated generation's hooks, except any that someone has edited. The caller holds the lock."""
    # Its record does not tell the catalog's constraints from the user's.
    recipe, changes = replace(target.recipe, bounds=target.recipe.constraints), inventory.changes(target)
    theirs = {target.prefix / path for path in (*changes.edited, *changes.added)}
    with inventory.amending(target):
        files = _startup_files(target, recipe) if recipe.image else _files(target, recipe)
        _write(target, {path: text for path, text in files.items() if path not in theirs})
    target.note({"hooks_renewed": True})


def _files(target: Generation, recipe: Recipe) -> dict[Path, str]:
    found = activation.files(target.prefix, recipe.variables)
    if target.site_packages and target.python_version >= venvs.OLDEST_PYTHON:
        if not self_service.command(target).exists():
            found.update(self_service.files(target, target.site_packages, recipe))
        found.update(_startup_files(target, recipe))
        hook = target.site_packages.with_name("sitecustomize.py")
        if not hook.exists():
            venvs.make_folder(target.layout)
            found[hook] = _program(venv_link, link_stem=repr(os.fsencode(venvs.link_stem(target))))
    return found


def _startup_files(target: Generation, recipe: Recipe) -> dict[Path, str]:
    prefix, site = target.prefix, target.site_packages or target.prefix
    module = site.resolve() / f"{STARTUP_MODULE}.py"
    own = known_frameworks.possible_in(recipe.labels)
    # conda's CUDA comes first: where there is one, NVIDIA's wheels belong to another framework.
    folders = [prefix / "lib", *(site / name for each in own for name in each.library_folders)]
    folders += sorted(site.glob("nvidia/*/lib"))
    matches = ([sorted(folder.glob(pattern)) for folder in folders] for pattern in recipe.preload)
    libraries = [path for by_folder in matches for path in next(filter(None, by_folder), [])]
    compiler = _xla_folder(target, site, recipe)
    every = known_frameworks.BY_NAME.values()
    present = [each for each in every if (site / each.module).is_dir()]
    # All frameworks use NVIDIA's wheels. Any other CUDA or ROCm would replace the one that a second framework brings.
    is_common = not recipe.rocm and all(
        site / "nvidia" in path.parents for path in libraries if path.name.startswith("libcu")
    )
    sharing = [
        each
        for each in present
        if is_common
        and not any((site / name / path.name).exists() for name in each.library_folders for path in libraries)
    ]
    # The marker outlasts a renewal, which has only the recorded recipe.
    marker = target.records / "programs-on-path"
    programs = bool(recipe.acceptance and recipe.acceptance["conda"]) or marker.exists()
    for_uv = {name: f"{personal_rules.SHARED_FILES}/{file}" for name, file in personal_rules.UV_FILES.items()}
    arguments = {
        "own_path": str(module.relative_to(prefix)),
        "variables": {name: _bytes(value) for name, value in recipe.variables.items()},
        "libraries": [str(path.relative_to(prefix)) for path in libraries],
        "xla_folder": str(compiler.relative_to(prefix)) if compiler else "",
        "xla_variables": [
            name for each in present for name in each.cuda_folder_variables if name not in recipe.variables
        ],
        "hidden_gpus": recipe.hidden_gpus,
        "rocm": _set_up_rocm(target, recipe.rocm, recipe.labels) if recipe.rocm else {},
        "modules": {
            "own": [each.module for each in own],
            "libraries": sorted({each.module for each in (*own, *sharing)}),
            "compiler": [name for each in every for name in each.compiling_modules] if _link_compilers(prefix) else [],
            "cards": [each.module for each in every],
        },
        "programs": programs,
        "for_uv": {} if recipe.image else for_uv,
    }
    written = {name: ascii(value) for name, value in arguments.items()}
    probe = {target.records / "driver_probe.py": _SOURCES[kfd_probe if recipe.rocm else driver_probe]}
    return {
        **(probe if recipe.hidden_gpus else {}),
        **({marker: ""} if programs else {}),
        module: _program(startup, prefix=f"os.fsdecode({os.fsencode(prefix)!r})", **written),
        # .pth files run in the order of their names, and ours must see the paths that the others add.
        module.with_name("zzz_gpulab.pth"): f"import {STARTUP_MODULE}\n",
    }


def _program(hook: ModuleType, **arguments: str) -> str:
    """The hook's source, with a call to its `start`. The arguments are Python expressions."""
    call = "".join(f"    {name}={value},\n" for name, value in arguments.items())
    return f"{_SOURCES[hook]}\n\nstart(\n{call})\n"


def _bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _write(target: Generation, files: dict[Path, str]) -> None:
    for path, text in files.items():
        with stored.replacing(path) as draft:
            draft.write_bytes(_bytes(text))
            if path == self_service.command(target):
                draft.chmod(0o755)
    hooks = [path for path in files if path.suffix == ".py" and path.parent != target.records]
    if hooks and (target.prefix / "conda-meta").is_dir():  # Users cannot write bytecode into root's environment.
        run([target.python, "-I", "-S", "-m", "py_compile", *hooks], timeout=120, env={"LC_ALL": "C.UTF-8"})


def _set_up_rocm(target: Generation, rocm: RocmInUse, labels: Labels) -> dict[str, list[str]]:
    """Add the links that ROCm needs, and return its paths for the hook, so that no start has to read a binary."""
    if known_frameworks.of(labels).carries_rocm:
        return {"folders": [], "libraries": [], "targets": rocm["targets"]}
    needs = rocm_libraries.read(target, rocm, labels)
    rocm_libraries.add_links(target, rocm, needs)
    return {
        "folders": [str(each) for each in rocm_libraries.folders(target, rocm)],
        "libraries": [str(each) for each in needs.in_order],
        "targets": rocm["targets"],
    }


def _link_compilers(prefix: Path) -> bool:
    """Give conda-forge's compilers their usual names, in a folder of their own. Return whether there are any."""
    folder = prefix / startup.COMPILERS
    for name in ("gcc", "g++"):
        for program in prefix.glob(f"bin/{os.uname().machine}-conda-linux-gnu-{name}"):
            folder.mkdir(parents=True, exist_ok=True)
            if not (folder / name).is_symlink():
                (folder / name).symlink_to(os.path.relpath(program, folder))
    return folder.is_dir()


def _xla_folder(target: Generation, site: Path, recipe: Recipe) -> Path | None:
    """The folder that has nvvm/libdevice, and bin/ptxas where the toolkit has one."""
    # A container's hook is written before its pip packages are installed.
    is_coming = recipe.image and "nvidia-cuda-nvcc-cu12" in map(project_name, recipe.pip)
    if is_coming or (site / "nvidia" / "cuda_nvcc").is_dir():
        return site / "nvidia" / "cuda_nvcc"
    libdevice = target.prefix / "lib" / "libdevice.10.bc"  # Where conda's cudatoolkit puts it.
    if not libdevice.exists():  # From CUDA 13, NVIDIA's wheels share one folder.
        return next((program.parents[1] for program in site.glob("nvidia/cu[0-9]*/bin/ptxas")), None)
    folder = target.records / "xla"
    if not folder.exists():
        (folder / "nvvm" / "libdevice").mkdir(parents=True)
        (folder / "nvvm" / "libdevice" / libdevice.name).symlink_to(libdevice)
    return folder


def _open_to_everyone(prefix: Path) -> None:
    """Let everyone read the files, and only their owner change them. Archives' own modes escape the umask."""
    for folder, __, files in os.walk(prefix):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            mode = os.lstat(path).st_mode
            wanted = (mode | (0o055 if mode & stat.S_IXUSR else 0o044)) & ~0o022
            if wanted != mode and not stat.S_ISLNK(mode):
                os.chmod(path, stat.S_IMODE(wanted))
