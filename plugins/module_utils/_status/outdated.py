"""Asks the site's indexes for newer releases of an environment's packages. It works in a temporary root."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path
from typing import Iterator, Mapping, Sequence

from .._base.errors import StackError
from .._base.process import Completed
from .._base.secret import Secret
from .._base.text import redact, tail
from .._contracts.status import OutdatedAnswer, OutdatedPackage
from .._envs import conda, uv_calls
from .._envs.builder import builder_for
from .._envs.generation import Generation
from .._envs.layout import Layout
from .._envs.recipe import Recipe, project_name, release
from .._trials import scratch_root

TOOLS = ("uv", "micromamba")
_MOST_LINES = 4  # Of an error.


def answers(
    targets: Sequence[Generation], programs: Mapping[str, bytes], mirrors: Mapping[str, Secret]
) -> list[OutdatedAnswer]:
    trusted = next((each.layout for each in targets if not each.layout.distrust()), None)
    with scratch_root.opened(programs, trusted) as (scratch, uv):
        return [_answer(each, mirrors, scratch, uv) for each in targets]


def _answer(target: Generation, mirrors: Mapping[str, Secret], scratch: Layout, uv: Path) -> OutdatedAnswer:
    if distrust := target.layout.distrust():  # Another user would choose the Python to start and the channels to ask.
        return {"packages": [], "errors": [distrust]}
    recipe = dataclasses.replace(target.recipe, mirrors=dict(mirrors))
    answer: OutdatedAnswer = {"packages": [], "errors": []}
    for found in (_of_pip(target, recipe, scratch, uv), _of_conda(target, recipe, scratch)):
        try:
            answer["packages"] += found
        except (StackError, OSError) as error:
            answer["errors"].append("\n".join(redact(str(error)).splitlines()[:_MOST_LINES]))
    answer["packages"].sort(key=lambda each: not each["named"])
    return answer


def _of_pip(target: Generation, recipe: Recipe, scratch: Layout, uv: Path) -> Iterator[OutdatedPackage]:
    """The newest releases for its Python, whatever the pins say. Only what came from an index is asked for."""
    asked = {each["name"] for each in target.lock["pip"] if not each["direct"]}
    if not asked:
        return
    others = (f"--exclude={name}" for name in target.distributions() if name not in asked and name[:1].isalnum())
    env = {**uv_calls.sources(recipe), **uv_calls.own_variables(scratch.cache / "uv", scratch.root)}
    # uv starts the environment's Python, and with it the packages' .pth files.
    with builder_for(target.python, uv, env, []) as builder:

        def ask(*arguments: str) -> Completed:
            done = builder.run([str(uv), "pip", *arguments, f"--python={target.python}", "--system-certs"])
            if not done.ok and uv_calls.is_unreachable(done, recipe):
                raise StackError(f"{uv_calls.advice(done, recipe, installing=False)}\n{tail(done.stderr, 3)}")
            return done

        # To `uv pip list`, an index that refuses the password, or is not there, has nothing newer.
        trials = (ask("compile", "--no-deps", "--no-build", builder.write("one.in", [name])) for name in sorted(asked))
        if all("not found in the package registry" in each.stderr for each in trials):
            raise StackError("The package index has none of its packages. Check gpu_host_mirrors and pip's index-url.")
        done = ask("list", "--outdated", "--format=json", *others)
    if not done.ok:
        raise StackError(f"uv {done.ending}.\n{tail(done.stderr, 3)}")
    named = {*map(project_name, recipe.pip)}
    for each in json.loads(done.stdout):
        name, old, new = project_name(each["name"]), each["version"], each["latest_version"]
        yield {"name": name, "kind": "pip", "version": old, "newest": new, "named": name in named}


def _of_conda(target: Generation, recipe: Recipe, scratch: Layout) -> Iterator[OutdatedPackage]:
    """What its own specifications would get today. So Python stays within its minor release."""
    present = {each["name"]: each["version"] for each in target.lock["conda"]}
    named = {project_name(each.rpartition("::")[2]) for each in recipe.packages}
    for each in conda.solve(scratch, recipe, scratch.root / "unused", refresh=False) if present else ():
        name, old, new = each["name"], present.get(each["name"]), each["version"]
        if old and (release(new), new) > (release(old), old):
            yield {"name": name, "kind": "conda", "version": old, "newest": new, "named": project_name(name) in named}
