"""The last touches that make a generation work for everyone, with or without activation."""

from __future__ import annotations

import inspect
import json
import os
import re
import stat
from pathlib import Path

from .._in_env import startup
from .._process import run
from .generation import Generation
from .recipe import Recipe

STARTUP_MODULE = "_gpulab_startup"
_OLDEST_PYTHON = (3, 6)


def prepare(generation: Generation, recipe: Recipe) -> None:
    if recipe.variables:  # What `conda env config vars set` writes.
        (generation.prefix / "conda-meta" / "state").write_text(
            json.dumps({"env_vars": recipe.variables}), encoding="utf-8"
        )
    site = generation.site_packages
    if site and tuple(map(int, re.findall(r"\d+", site.parent.name))) >= _OLDEST_PYTHON:
        _install_startup(generation, recipe, site)
    if os.geteuid() == 0:
        _open_to_everyone(generation.prefix)


def _install_startup(generation: Generation, recipe: Recipe, site: Path) -> None:
    prefix = generation.prefix
    module = site / f"{STARTUP_MODULE}.py"
    folders = [*sorted(site.glob("nvidia/*/lib")), prefix / "lib"]
    libraries = [path for pattern in recipe.preload for folder in folders for path in sorted(folder.glob(pattern))]
    compiler = site / "nvidia" / "cuda_nvcc"
    arguments = {
        "prefix": str(prefix),
        "own_path": str(module.relative_to(prefix)),
        "variables": recipe.variables,
        "libraries": [str(path.relative_to(prefix)) for path in libraries],
        "xla_folder": str(compiler.relative_to(prefix)) if compiler.is_dir() else "",
    }
    call = "".join(f"    {name}={value!a},\n" for name, value in arguments.items())
    module.write_text(f"{inspect.getsource(startup)}\n\nstart(\n{call})\n", encoding="utf-8")
    run([generation.python, "-I", "-S", "-m", "py_compile", module], timeout=120)
    # .pth files run in the order of their names, and ours must see the paths that the others add.
    (site / "zzz_gpulab.pth").write_text(f"import {STARTUP_MODULE}\n", encoding="utf-8")


def _open_to_everyone(prefix: Path) -> None:
    """Archives carry their own modes, which the umask does not correct."""
    for folder, _, files in os.walk(prefix):
        for path in (folder, *(os.path.join(folder, name) for name in files)):
            mode = os.lstat(path).st_mode
            wanted = (mode | (0o055 if mode & stat.S_IXUSR else 0o044)) & ~0o022
            if wanted != mode and not stat.S_ISLNK(mode):
                os.chmod(path, stat.S_IMODE(wanted))
