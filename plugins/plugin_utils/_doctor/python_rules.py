"""An interpreter that does not start, and imports that fail for reasons that are the same in every framework."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator

from ...module_utils._contracts.doctor import FoundDistribution
from .finding import COMPUTING, IMPORT, PACKAGES, Finding, Rules
from .interpreter import ExaminedPython
from .stored_causes import was_killed_by

RULES: Rules[ExaminedPython] = Rules("Python and its packages")
_NUMPY = (
    r"compiled using NumPy 1|_ARRAY_API not found|numpy\.(dtype|ndarray) size changed|compiled against API version"
    r"|module 'numpy[\w.]*' has no attribute|numpy\.[\w.]+ failed to import|removed in the NumPy 2|to a numpy array\."
    r"|No module named 'numpy|Numpy is not available"
)


@RULES.add("files-changed", breaks=[PACKAGES, IMPORT, COMPUTING])
def _files_changed(env: ExaminedPython) -> Iterator[Finding]:
    """An environment of ours fails, and someone has edited or deleted some of its files."""
    files = env.evidence.get("changed_files")
    if files and (files["edited"] or files["deleted"]):
        yield Finding(
            "Some of this environment's files were edited or deleted",
            [
                *(f"{path} was deleted" for path in files["deleted"]),
                *(f"{path} was edited" for path in files["edited"]),
            ],
            "They differ from what its packages installed. An edit in another environment can reach a shared file.",
            env.install(),
            warning=True,  # The change may be harmless, so an error that explains the same failure comes first.
        )


@RULES.add("interpreter-unusable", follows=["files-changed"])
def _unusable(env: ExaminedPython) -> Iterator[Finding]:
    """The Python is missing or does not start."""
    death = env.evidence["death"]
    if "python" not in env.found:
        ending = "failed"
        if death:
            ending = "did not start in time" if death["hung"] else death["ending"]
        yield Finding(
            "This Python does not start" if env.evidence["exists"] else "There is no such Python",
            [
                f"For {env.evidence['user']} it {ending}",
                *env.evidence["log"].splitlines()[-3:],
                env.error("python"),
                env.setting("PYTHONHOME"),
            ],
            "The environment is damaged or incomplete, its user may not read it, or its Python is older than 3.6."
            if env.evidence["exists"]
            else "The path is wrong, or the Python that this environment was made from has gone.",
            f"Correct gpu_host_doctor_interpreters, or make the environment again. {env.rebuild}",
        )


@RULES.add("package-shadowed", breaks=[PACKAGES])
def _shadowed(env: ExaminedPython) -> Iterator[Finding]:
    """`PYTHONPATH` or `~/.local` hides the environment's packages."""
    first: dict[str, FoundDistribution] = {}
    hidden = []
    for each in env.distributions:
        # The framework's distributions all hold the same package, so they hide each other.
        winner = first.setdefault(env.framework.name if each in env.own_distributions else each["name"], each)
        differs = (winner["name"], winner["version"]) != (each["name"], each["version"])
        if differs and each["name"] != "pip" and env.holds(each["folder"]) and not env.holds(winner["folder"]):
            hidden.append((winner, each))
    if hidden and env.found["prefix"] != "/usr":  # ~/.local is how people add to the system's Python.
        by_user_site = any(winner["folder"] == env.found["user_site"] for winner, __ in hidden)
        yield Finding(
            "Packages from outside hide the environment's own",
            [
                *(f"{a['name']} {a['version']} in {a['folder']} hides {b['name']} {b['version']}" for a, b in hidden),
                "" if by_user_site else env.setting("PYTHONPATH"),
            ],
            "An earlier `pip install --user` comes first on Python's path."
            if by_user_site
            else "PYTHONPATH comes first.",
            "Run `export PYTHONNOUSERSITE=1`, or delete them there." if by_user_site else "Run `unset PYTHONPATH`.",
            warning=True,
        )


@RULES.add("cpu-lacks-avx", breaks=[IMPORT])
def _avx(env: ExaminedPython) -> Iterator[Finding]:
    """The wheel needs instructions that the CPU lacks."""
    machine = env.case.machine
    lacks_it = machine.arch == "x86_64" and "avx" not in (machine.cpu_flags or [])
    said = env.said("was built using AVX instructions")
    if lacks_it and (said or was_killed_by(env.evidence["death"], "SIGILL")):
        yield Finding(
            "The CPU lacks AVX",
            [*(said or ["Python was killed by SIGILL"]), "/proc/cpuinfo has no avx flag"],
            f"{env.title}'s wheels need it.",
            "Give this virtual machine the host's CPU model, such as `-cpu host`."
            if machine.virtual
            else f"Use another CPU, or a {env.title} that was built from source for this one.",
        )


@RULES.add("glibc-too-old", breaks=[IMPORT])
def _glibc(env: ExaminedPython) -> Iterator[Finding]:
    """A library needs newer symbols of glibc."""
    said = env.said(r"version .GLIBC_[\d.]+' not found")
    if said:
        yield Finding(
            "A package needs a newer glibc",
            [*said, f"The host has glibc {env.case.machine.glibc}"],
            "Its wheel was built on a newer system than this one.",
            f"Do not replace glibc. Install an older release of the package. {env.rebuild}",
        )


@RULES.add("libstdcxx-too-old", breaks=[IMPORT])
def _libstdcxx(env: ExaminedPython) -> Iterator[Finding]:
    """A library needs newer symbols of libstdc++."""
    said = env.said(r"version .(GLIBCXX|CXXABI)_[\d.]+' not found")
    if said:
        own = next(filter(env.holds, env.at_hand("libstdc++.so.6")), None)
        yield Finding(
            "An old libstdc++ is loaded",
            [*said, env.setting("LD_LIBRARY_PATH")],
            "The first copy that a process loads serves all its libraries, and one of them needs a newer one.",
            f"Run `export LD_PRELOAD={own}`."
            if own and own not in said[0]
            else "Take that copy off LD_LIBRARY_PATH, or run `conda install -c conda-forge libstdcxx-ng`.",
        )


@RULES.add("executable-stack", breaks=[IMPORT])
def _stack(env: ExaminedPython) -> Iterator[Finding]:
    """glibc 2.41 or later refuses a library."""
    said = env.said("cannot enable executable stack")
    if said:
        named = re.search(r"(\S+): cannot enable", said[0])
        library = next(iter(env.at_hand(named[1])), named[1]) if named else "LIBRARY"
        yield Finding(
            "glibc refuses a library that asks for an executable stack",
            [*said, f"The host has glibc {env.case.machine.glibc}"],
            "glibc 2.41 and later do not load such a library. Most libraries that ask for one do not need it.",
            f"Update its package, or run `patchelf --clear-execstack {shlex.quote(library)}`.",
        )


def clash(env: ExaminedPython, title: str, pattern: str, *names: str) -> Iterator[Finding]:
    """The finding for a package whose errors match `pattern`. `names` are the distributions to install again."""
    said = env.said(pattern) if env.has_failed else []
    if said:
        yield Finding(
            f"{title} does not fit this {env.title}",
            [*said[:2], f"{env.title} is {env.version}, and {names[0]} {env.installed(names[0]) or 'is missing'}"],
            f"{title} was installed in too new a release, or another package changed its version, and {env.title}'s "
            "metadata did not prevent that.",
            env.install(*env.fitting(*names)),
        )


@RULES.add("numpy-clash", breaks=[IMPORT, COMPUTING], follows=[PACKAGES])
def _numpy(env: ExaminedPython) -> Iterator[Finding]:
    """NumPy does not fit the framework."""
    return clash(env, "NumPy", _NUMPY, "numpy")


@RULES.add("import-hangs", follows=[IMPORT])
def _hangs(env: ExaminedPython) -> Iterator[Finding]:
    """The import outlasts `gpu_host_doctor_timeout`."""
    death = env.death_in(*env.import_stages)
    if death and death["hung"]:
        yield Finding(
            f"Python hangs while {death['step']}",
            ["It was stopped here:", *env.said(r'^File "(?!<frozen)')],
            "It waits for something: a network file system, a lock, or a driver. A cold cache can also be this slow.",
            "Look at the file above. To wait longer, raise gpu_host_doctor_timeout.",
        )
