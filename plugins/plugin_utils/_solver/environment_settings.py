"""Reads the environments that the settings of a framework's role ask for."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable
from typing import TypeVar

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import listing
from ...module_utils._envs.recipe import project_name
from .._formats import conda_files, file_kinds, limits, requirements, values, versions
from .._settings import kinds
from .._settings.framework_role import FrameworkRole
from . import build_lines, listed_versions
from .wishes import Wish

Role = TypeVar("Role", bound=FrameworkRole)


def wishes(role: Role, begin: Callable[[str, Role], Wish]) -> list[Wish]:
    """`begin` takes an environment's name and settings, and returns a wish with what only its framework can read."""
    given = role.environments
    entries = [{}] if given.value is None else values.sequence(given.value, given.what)
    limits.require(len(entries), limits.ENVIRONMENTS, "The list of environments", "entries")
    return [_wish(entry, role, begin) for entry in entries]


def _wish(entry: object, role: Role, begin: Callable[[str, Role], Wish]) -> Wish:
    own = values.mapping(
        {"name": entry} if isinstance(entry, str) else entry, "An environment", ["name", *role.environment_keys()]
    )
    name = kinds.ENVIRONMENT_NAME.parse(own.get("name", role.prefix), "An environment's name")
    settings = role.overridden(own, lambda key: f"The {key} of the environment '{name}'")
    if settings.state == "absent":  # Nothing else of it is read, so a file that it once named may be gone.
        return dataclasses.replace(begin(name, type(role)(lambda key: None)), state="absent")
    return _completed(begin(name, settings), settings)


def _completed(wish: Wish, settings: FrameworkRole) -> Wish:
    framework, is_container = wish.framework, wish.runtime == "container"
    if is_container and (settings.as_of or wish.wheel):
        raise StackError(f"'{wish.name}' is a container, whose image has its own packages. Drop its as_of and wheel.")
    listed, own = _listed(wish, settings), requirements.from_setting(settings.packages, "packages")
    packages, releases = [*listed.wanted, *own.wanted], framework.release_dates()
    version = versions.specifier(settings.version.value, settings.version.what, _ambiguous(releases))
    # As the framework prints its own version, a setting may carry the label of a variant.
    labelled = framework.projects[0] + version
    if own_variant := framework.variant_named_by(requirements.Requirements([labelled])):
        version = build_lines.public_range(labelled)
    named = listed_versions.read([*packages, *listed.constraints], settings.python, wish)
    notes = [*listed.notes, *own.notes]
    if is_container and named.extras:
        notes.append(build_lines.without_extras(named.extras, f"the image has its own {framework.title}"))
    if not version and (nearest := listed_versions.published(named.version, releases)) != named.version:
        pinned = wish.release(versions.spoken(named.version))
        notes.append(f"The catalog has no {pinned}, so {versions.spoken(nearest)} takes its place.")
        named = dataclasses.replace(named, version=nearest)
    both = ",".join(dict.fromkeys(filter(None, (version, named.version))))
    # Where the two contradict each other the setting wins, so that a paper's file can serve on a newer GPU as it is.
    overrules = bool(version and named.version) and not any(versions.matches(each, both) for each in releases)
    from_conda = _conda_packages(wish, settings)
    planned = (*framework.projects, *framework.in_step)
    hashed = [project for project in listed.hashes if project in planned]
    # In these cases the plan installs another file than the one that the framework's hashes describe.
    unchecked = hashed if overrules or wish.wheel or is_container else []
    wish = dataclasses.replace(
        wish,
        version=version if overrules else both,
        listed_version=named.version,
        listed_variant=own_variant or framework.variant_named_by(dataclasses.replace(listed, wanted=packages)),
        listed_projects=named.projects,
        extras=named.extras,
        python=settings.python or ("" if overrules else named.python),
        accelerator=settings.accelerator,
        as_of=settings.as_of or "",
        packages=[each for each in packages if not listed_versions.is_planned(each, wish)],
        cuda_lines=[each for each in listed.wanted if build_lines.is_for_cuda(each) and each not in own.wanted],
        constraints=[
            *(each for each in listed.constraints if not listed_versions.is_planned(each, wish)),
            *conda_files.as_constraints(from_conda, settings.label("conda_packages")),
        ],
        hashes={project: digests for project, digests in listed.hashes.items() if project not in unchecked},
        hashed_projects=hashed,
        file_lines=listed.wanted,
        conda_packages=[*listed.conda, *from_conda],
        test_command=settings.test_command or "",
        skip_imports=settings.skip_imports,
        file_notes=notes,
        rewritten={old: new for old, new in {**listed.rewritten, **own.rewritten}.items() if old not in packages},
        preferences=[each for each in listed.preferences if project_name(each) not in ("python", *planned)],
        variables={**kinds.PROCESS_VARIABLES.parse(listed.variables, "variables"), **settings.variables},
        jupyter_kernel=settings.jupyter_kernel,
        latest=settings.state == "latest",
    )
    why = "the image has its own CUDA" if is_container else f"they belong to another release of {framework.title}"
    return build_lines.without(wish, wish.cuda_lines if is_container or overrules else [], why)


def _listed(wish: Wish, settings: FrameworkRole) -> requirements.Requirements:
    """What the environment's file lists."""
    if not settings.requirements_file:
        return requirements.Requirements()
    listed, projects = file_kinds.read(settings.requirements_file, wish.framework.open_file), wish.framework.projects
    planned = (*projects, *wish.framework.in_step)
    # The plan reads the framework's lines as they were written.
    written = {new: old for old, new in listed.rewritten.items() if project_name(old) in planned}
    if wish.framework.in_step:  # The plan chooses their build, so it is not true that the ordinary one is taken.
        labelled = [each for each in listed.preferences if project_name(each) in planned]
        listed.notes = [note for note in listed.notes if not any(each in note for each in labelled)]
    listed.wanted = [written.get(each, each) for each in listed.wanted]
    is_named = any(project_name(each) in projects for each in (*listed.wanted, *settings.packages))
    if not is_named and (optional := listed_versions.of_extras(listed.optional, wish)):
        listed.wanted += optional
        listed.notes.append(
            f"The file names {wish.framework.title} only in an optional extra. The plan follows what that asks for: "
            f"{listing(optional)}."
        )
    if listed.conda and wish.runtime == "container":
        raise StackError(
            f"'{wish.name}' is a container, which cannot have conda packages, and its requirements_file needs "
            f"{listing(listed.conda)} from conda. Remove them from the file, or set runtime: native."
        )
    return listed


def _conda_packages(wish: Wish, settings: FrameworkRole) -> list[str]:
    if settings.conda_packages and wish.runtime == "container":
        raise StackError(
            f"'{wish.name}' is a container, which cannot have conda packages. Drop its conda_packages, "
            "or set runtime: native."
        )
    framework = wish.framework
    return conda_files.beside_a_framework(
        settings.conda_packages, framework.projects, settings.prefix, framework.in_step
    )


def _ambiguous(releases: Iterable[str]) -> set[str]:
    """The minor releases such as 2.10, which YAML reads as 2.1. One counts even if the catalog has only later ones."""
    minors = {versions.numeric_order(each)[:2] for each in releases}
    return {f"{major}.{tens}" for major, minor in minors for tens in range(10, minor + 1, 10)}
