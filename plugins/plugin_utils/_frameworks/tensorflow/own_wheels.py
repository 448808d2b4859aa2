"""Candidates whose wheel is not the published one: it is to be built from source, or the user brings it."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

from ....module_utils._base.text import listing
from ....module_utils._gpu_code.gpu_kernels import Kernels, runs
from ..._base.refusal import RefusalError
from ..._catalog import rows
from ..._formats import versions
from ..._solver.candidate import Candidate
from ..._solver.variants import Build
from . import unlisted
from .build_settings import BuildSettings
from .table_rows import BuildMethod
from .tables import TensorFlowTables
from .wheel_file import WheelFile


@dataclass(frozen=True, kw_only=True)
class FromSource(Build):
    method: BuildMethod
    download: dict[str, str] = field(default_factory=dict)  # Its `cuda` and `cudnn`, where Bazel fetches them.
    lacks_input: bool = False  # Whether its only obstacle is a tool or an archive that the user can supply.


def to_build(published: list[Candidate], settings: BuildSettings) -> list[Candidate]:
    """The candidates of an environment whose `wheel` is `build`, newest first."""
    wish = published[0].wish
    if settings.source and len(published) > 1:
        message = (
            f"The sources in tensorflow_build_source are of one release, and '{wish.name}' allows several. "
            f'Give its exact version, such as "{published[0].build.version}".'
        )
        raise RefusalError("build-source", message)
    found = [each for candidate in published for each in from_source(candidate, settings)]
    if not found:
        message = (
            f"The catalog does not say how to build TensorFlow {versions.spoken(wish.version)} from source, which "
            f"'{wish.name}' asks for."
        )
        raise RefusalError("own-wheel", message, wish.name)
    return found


def from_source(published: Candidate, settings: BuildSettings) -> Iterator[Candidate]:
    """The same release from source: once for the CPU, or once for each CUDA that it may be built with."""
    method = published.catalog.of(TensorFlowTables).source_builds.get(versions.series(published.build.version))
    if method is None:
        return
    changes = {"cpu_flags": [], "measured": False, "cures": method.cures}
    plain = FromSource(**{**vars(published.build), **changes}, method=method)
    cudas = [settings.role.cuda] if settings.role.cuda else method.cuda
    variants = [_with_cuda(plain, each, published, settings) for each in cudas] if published.cards else [(plain, "")]
    for build, obstacle in variants:
        lacking = "" if obstacle else _lacking(build, settings)
        yield dataclasses.replace(
            published, build=dataclasses.replace(build, lacks_input=bool(lacking)), obstacle=obstacle or lacking
        )


def _with_cuda(build: FromSource, cuda: str, published: Candidate, settings: BuildSettings) -> tuple[FromSource, str]:
    """The build as that CUDA would make it, and what stands in the way of that, if anything."""
    tables, method, order = published.catalog.of(TensorFlowTables), build.method, versions.numeric_order
    wanted = [*(card.capability for card in published.cards), *settings.role.capabilities]
    # An impossible build is given code for the cards, so that its refusal names the obstacle and not a lack of code.
    impossible = dataclasses.replace(build, kernels=Kernels(wanted))
    older = [each for each in tables.nvcc.values() if order(each.version) <= order(cuda)]
    if not (versions.matches(cuda, method.cuda_range) and cuda in published.catalog.cuda and older):
        return impossible, f"is built with a CUDA {versions.in_words(method.cuda_range)}, not with {cuda}"
    nvcc = max(older, key=lambda each: order(each.version))
    download = nvcc.download if method.hermetic else {}
    if method.hermetic and versions.series(download.get("cuda", "")) != cuda:
        return impossible, f"has Bazel download CUDA {listing(method.cuda, 'or')}, not {cuda}"
    usual_cudnn = build.toolkit.cudnn.partition(".")[0] if build.toolkit else ""
    toolkit = _toolkit(tables, build, cuda, download.get("cudnn", usual_cudnn))
    if toolkit is None:
        return impossible, _no_toolkit(cuda, download.get("cudnn", ""))
    known = [each for each in nvcc.capabilities if versions.matches(each, method.capabilities)]
    targets = {card: max((each for each in known if runs([each], card)), key=order, default="") for card in wanted}
    if unknown := listing(card for card, target in targets.items() if not target):
        return impossible, f"cannot be compiled for compute capability {unknown} with CUDA {cuda}"
    kernels = Kernels(sorted(set(targets.values()), key=order))
    return dataclasses.replace(build, kernels=kernels, toolkit=toolkit, built_with_cuda=cuda, download=download), ""


def _lacking(build: FromSource, settings: BuildSettings) -> str:
    """What the user must still supply, as a rule's sentence."""
    method = build.method
    parts = {"bazel": f"a Bazel {versions.in_words(method.bazel)}", "compiler": method.compiler}
    parts |= {"cuda": "CUDA with cuDNN"} if build.toolkit else {}
    lacking = [f"{name} ({what})" for name, what in parts.items() if name not in settings.toolchain]
    if lacking and not (method.conda or settings.role.image):
        return (
            "is built with tools that cannot be downloaded from a package registry. Name an image with them in "
            f"tensorflow_build_image, or give tensorflow_build_toolchain its {listing(lacking)}"
        )
    if not (build.version in method.sha256 or "file" in settings.source or "sha256" in settings.source):
        return (
            "has no checksum of its sources in the catalog. Download them, and name the archive in "
            "tensorflow_build_source"
        )
    return ""


def brought(published: Candidate, wheel: WheelFile) -> Candidate:
    """The user's own wheel in place of a published one. What it does not say is taken from its release's row."""
    tables, wish = published.catalog.of(TensorFlowTables), published.wish
    release = tables.release_like(wheel.version)
    if release is None:
        message = f"{wheel.path} is TensorFlow {wheel.version}, which the catalog does not know."
        raise RefusalError("own-wheel", message + unlisted.advice(f"=={wheel.version}", tables))
    # Where the reader found no kernels, it is taken to have code for the cards, and verification decides.
    measured = wheel.kernels != Kernels()
    kernels = wheel.kernels if measured else Kernels([card.capability for card in published.cards])
    method = tables.source_builds.get(versions.series(wheel.version))
    is_native = all(kernels.are_native_on(card.capability) for card in published.cards)
    build = dataclasses.replace(
        tables.build(release, published.build.accelerator, arch=published.machine.arch),
        pythons=[wheel.python],
        python_glibc={},
        glibc=wheel.glibc,
        machines=[wheel.arch],
        gpu_machines=[wheel.arch],
        cpu_flags=[],
        yanked=False,
        inherited=False,
        measured=measured,
        kernels=kernels,
        cures=method.cures if method and is_native else [],
    )
    obstacle = ""
    if published.cards and wheel.accelerator != "cuda":
        obstacle = f"in {wheel.path} is built without CUDA"
    elif published.cards and wheel.cuda:
        toolkit = _toolkit(tables, build, wheel.cuda, wheel.cudnn) if wheel.cuda in published.catalog.cuda else None
        if toolkit:
            build = dataclasses.replace(build, toolkit=toolkit, built_with_cuda=wheel.cuda)
        else:
            obstacle = _no_toolkit(wheel.cuda, wheel.cudnn)
    if not versions.matches(wheel.version, wish.version):
        obstacle = f"is what {wheel.path} holds, and the environment asks for {versions.spoken(wish.version)}"
    return dataclasses.replace(published, build=build, obstacle=obstacle)


def _toolkit(tables: TensorFlowTables, usual: Build, cuda: str, cudnn: str) -> rows.BundledCuda | None:
    """Libraries that a wheel built with this CUDA and cuDNN can load; if possible, those of the usual build.

    Another release's pip extra is no use, since only that release's wheel has it.
    """

    def serves(have: str, built_with: str) -> bool:
        own, needed = versions.numeric_order(have), versions.numeric_order(built_with)
        return not built_with or (own[0] == needed[0] and own >= needed[:2])

    others = [each for each in tables.toolkits.values() if not each.extra and (each.conda or each.pip)]
    for each in filter(None, (usual.toolkit, *others)):
        # Before CUDA 11 the libraries' names held the minor release.
        same_names = versions.matches(cuda, ">=11") or each.cuda == cuda
        if same_names and serves(each.cuda, cuda) and serves(each.cudnn, cudnn):
            return each
    return None


def _no_toolkit(cuda: str, cudnn: str) -> str:
    libraries = f"CUDA {cuda} and cuDNN {cudnn}" if cudnn else f"CUDA {cuda}"
    return (
        f"would need the libraries of {libraries} in its environment. "
        "Add a row that names their packages to the toolkits of gpu_host_catalog"
    )
