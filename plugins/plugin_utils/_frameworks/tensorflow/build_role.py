"""The settings of the role tensorflow_build."""

from __future__ import annotations

import os
import re

from ....module_utils._base.errors import StackError
from ....module_utils._base.text import redact
from ..._formats import values, versions
from ..._settings import kinds
from ..._settings.declaration import EntryPoint, Group, Kind, Setting
from ..._settings.kinds import BOOLEAN, STATE, TEXT, optional

PARTS = ("bazel", "compiler", "cuda", "cudnn", "nccl")


def _folder(value: object, what: str) -> str:
    return os.path.abspath(os.path.expanduser(values.text(value, what)))


def _jobs(value: object, what: str) -> int:
    """0 stands for `auto`."""
    return 0 if str(value).strip().lower() == "auto" else values.integer(value, what)


def _source(value: object, what: str) -> str:
    place = values.text(value, what)
    if redact(place) != place:
        raise StackError(f"{what} holds credentials. Put them in the controller's ~/.netrc.")
    return place


def _sha256(value: object, what: str) -> str:
    digits = values.text(value, what).lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise StackError(f"{what} cannot be '{digits}'. Give the digits that sha256sum prints.")
    return digits


def _image(value: object, what: str) -> str:
    name = values.text(value, what)
    if not re.fullmatch(r"\w[\w./:-]*(@\w+:[0-9a-f]+)?", name):
        raise StackError(f"{what} cannot be '{values.shown(name)}'. Give a name as `docker run` takes it.")
    return name


def _toolchain(value: object, what: str) -> dict[str, str]:
    parts = values.mapping(value, what, PARTS)
    return {name: kinds.FILE_NAME.parse(each, f"{what}.{name}") for name, each in parts.items()}


def _cuda(value: object, what: str) -> str:
    """A minor release; empty for `auto`."""
    releases = _numbers(value, what, r"auto|\d+\.\d(\.\d+)?", 'auto or a release such as "11.8"')
    if len(releases) > 1:
        raise StackError(f"{what} names several releases, and a wheel is built with one.")
    return "".join(versions.series(each) for each in releases if each != "auto")


def _capabilities(value: object, what: str) -> list[str]:
    named = _numbers(value, what, r"(sm_|compute_)?\d\d?\.?\d", '"8.6" or sm_86')
    return [re.sub(r"^\D*(\d+?)\.?(\d)$", r"\1.\2", each) for each in named]


def _numbers(value: object, what: str, pattern: str, example: str) -> list[str]:
    """The words of a list. Unquoted ones are taken too: with one decimal, YAML cannot change such a number."""
    words = [word for each in values.sequence(value, what) for word in re.findall(r"[^\s,;]+", str(each).lower())]
    for word in words:
        if not re.fullmatch(pattern, word):
            raise StackError(f"{what} cannot be '{word}'. Give {example}.")
    return words


def _bazel_options(value: object, what: str) -> list[str]:
    words = [word for each in values.texts(value, what) for word in each.split()]
    for word in words:
        if not word.startswith("--") or redact(word) != word:
            raise StackError(
                f"{what} cannot hold '{redact(word)}'. Write each as --name=value, with no space and no password: "
                "every user of the build host can read them."
            )
    return words


class TensorFlowBuildRole(Group):
    prefix = "tensorflow_build"
    results = ("tensorflow_build_result",)
    entry_points = {
        "main": EntryPoint(
            "Build a TensorFlow wheel from source, once for a fleet",
            "It builds for the environments whose C(wheel) is V(build), and sets C(tensorflow_build_result).",
        ),
    }

    state = Setting(
        STATE,
        "V(present) or V(absent). V(absent) applies only when you run this role itself. It stops the builds on the "
        "build host, and deletes them and their tools from C(source-builds). The finished wheels on the controller "
        "stay.",
        default="present",
    )
    host = Setting(
        optional(TEXT),
        "The inventory's name of the host that builds. It needs no GPU, and need not be in the play. Unset, a "
        "single host that lacks a wheel builds its own.",
        planned=True,
    )
    store = Setting(
        Kind(_folder),
        "The folder on the controller that keeps the wheels.",
        default="~/.local/share/gpulab-wheels",
        planned=True,
    )
    folder = Setting(
        optional(TEXT),
        "The folder on the build host in which the working folder C(source-builds) is made. Unset, C(conda_env_root).",
        planned=True,
    )
    user = Setting(
        optional(TEXT),
        "Who runs the build, never root. Unset, an unused user id from 60700 under root, and otherwise the "
        "connecting user.",
        planned=True,
    )
    jobs = Setting(
        Kind(_jobs),
        "How many compilers run at once. V(auto) is one per core, if each has 2 GB (3 GB with CUDA) of free memory "
        "beside Bazel's 3 GB.",
        default="auto",
        planned=True,
    )
    keep_cache = Setting(
        BOOLEAN, "Keep the sources and Bazel's cache after a build has succeeded.", default=False, planned=True
    )
    source = Setting(
        optional(Kind(_source)),
        "A tar archive of the sources, on the controller or at a URL; the environment must then name an exact "
        "version. Unset, the release's tag on GitHub.",
        planned=True,
    )
    source_sha256 = Setting(
        optional(Kind(_sha256)),
        "That archive's checksum. Unset, the catalog's; a URL needs a checksum from one of the two.",
        planned=True,
    )
    image = Setting(
        optional(Kind(_image)), "A Docker image with Bazel, the compiler and CUDA, to build in.", planned=True
    )
    toolchain = Setting(
        Kind(_toolchain, "dict"),
        "For C(bazel), C(compiler), C(cuda), C(cudnn) and C(nccl), a tar archive on the controller, or a folder on "
        "the build host or in the image. C(bazel) may be the bare program.",
        default={},
        planned=True,
    )
    cuda = Setting(
        Kind(_cuda), 'The CUDA release to build with, such as V("11.4"), or V(auto).', default="auto", planned=True
    )
    capabilities = Setting(
        Kind(_capabilities, "list"), "Compute capabilities beside those of the hosts' cards.", default=[], planned=True
    )
    options = Setting(
        Kind(_bazel_options, "list"),
        "Further options of C(bazel build), each as V(--name=value).",
        default=[],
        planned=True,
    )
