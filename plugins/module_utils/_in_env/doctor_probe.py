"""Looks at anyone's framework from the inside, and judges nothing. Run by that environment's Python, from 3.6 on."""

import abc
import contextlib
import ctypes
import faulthandler
import glob
import json
import os
import re
import shutil
import site
import sys
from typing import TYPE_CHECKING, Iterable

from . import driver_probe, kfd_probe
from .import_probe import import_packages
from .ladder_probe import LadderProbe, mapped_files, ptxas_version
from .probing import attempt, say

if TYPE_CHECKING:
    from .._contracts.doctor import DoctorProbeRequest, FoundDistribution, FoundInPython

_LIBRARY = re.compile(
    r"lib(cuda|nvidia-ml|cudart|cudnn|cublas|cublasLt|cufft|curand|cusolver|cusparse|nvJitLink|stdc\+\+"
    r"|amd\w+|hsa-runtime64|hip\w+|roc\w+|rccl|MIOpen)\.so"
)
_SHARED_PROJECTS = r"keras.*|numpy|pip|nvidia_.*|rocm.*"
_HIDING_VARIABLES = ("CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES")
_SYSTEM_FILES = ("/etc/environment", "/etc/profile", "/etc/profile.d/*", "/etc/bash.bashrc", "/etc/bashrc")
_OWN_FILES = (".profile", ".bash_profile", ".bashrc", ".zshenv", ".zshrc", ".cshrc", ".config/fish/config.fish")


def matching(folder: str, *patterns: str) -> "list[str]":
    return [path for pattern in patterns for path in sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))]


def distributions(projects: str) -> "list[FoundDistribution]":
    """The installed distributions whose names match, in the order in which Python finds them."""
    found: "list[FoundDistribution]" = []
    for folder in sys.path:
        for path in matching(folder, "*-*.dist-info", "*-*.egg-info"):
            name, version = os.path.splitext(os.path.basename(path))[0].lower().split("-")[:2]
            if re.fullmatch(projects, name):
                found.append({"name": name.replace("_", "-"), "version": version, "folder": folder})
    return found


def places_that_set(names: "list[str]", home: str) -> "dict[str, list[str]]":
    """For each variable, the lines of shell files and activation scripts that assign it."""
    files = [*matching("/", *_SYSTEM_FILES), *matching(home, *_OWN_FILES)]
    places: "dict[str, list[str]]" = {name: [] for name in names}
    for file in filter(os.path.isfile, [*files, *matching(sys.prefix, "etc/conda/activate.d/*.sh")]):
        with contextlib.suppress(OSError), open(file, encoding="utf-8", errors="replace") as lines:
            for number, line in enumerate(lines, 1):
                for name in names:
                    if re.match(rf"[^#]*(?<![\w${{]){name}[= ]", line):
                        places[name].append(f"{file}:{number}")
    return places


def dotted(numbers: "Iterable[int]") -> str:
    return ".".join(map(str, numbers))


def cudnn_release(number: int) -> str:
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    return dotted((major, *divmod(rest, 100)))


def cudnn_version(path: str) -> str:
    try:
        return cudnn_release(int(ctypes.CDLL(path).cudnnGetVersion()))
    except (OSError, AttributeError):
        return ""


def xla_tools(roots: "list[str]", path_first: bool = False) -> "FoundInPython":
    """Look for ptxas and libdevice in these folders, in the system's CUDA and on the PATH, as XLA does."""
    roots = [*filter(None, roots), "/usr/local/cuda", *matching("/usr/local", "cuda-*")]
    programs = [path for root in roots for path in matching(root, "bin/ptxas")]
    programs.insert(0 if path_first else len(programs), shutil.which("ptxas") or "")
    ptxas = next(filter(None, programs), "")
    unused = [each for path in sys.path for each in matching(path, "nvidia/*/nvvm/libdevice/*.bc")]
    unused += matching(sys.prefix, "nvvm/libdevice/*.bc", "lib/libdevice*.bc")
    return {
        "ptxas": ptxas,
        "ptxas_version": ptxas_version(ptxas) if ptxas else "",
        "libdevice": next((path for root in roots for path in matching(root, "nvvm/libdevice/libdevice*.bc")), ""),
        "libdevice_at_hand": next(iter(unused), ""),
    }


def keras_backend() -> str:
    """The one that Keras 3 would take. The user's keras.json has been copied here."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError), open(".keras/keras.json", "rb") as file:
        return os.environ.get("KERAS_BACKEND") or str(json.load(file)["backend"])
    return os.environ.get("KERAS_BACKEND") or "tensorflow"


class DoctorProbe(LadderProbe):
    """The stages are `python`, the framework's `import_stages`, `devices`, `files`, `compute` and `later_stages`.

    A framework's class derives from this one and from its probe for verification.
    """

    # The methods that import the framework. The first must pass for any other to run, and sets _cuda and _rocm.
    import_stages: "tuple[str, ...]"
    later_stages: "tuple[str, ...]" = ()  # These try what it can compute without.
    projects: str  # A pattern for the distributions that its findings ask about.
    conda_package: str  # How the name of conda's record of it starts, as a glob.
    keras_backend: str  # What Keras calls it.

    def __init__(self, request: "DoctorProbeRequest") -> None:
        super().__init__([], [], xla=False, rocm=False, image=True)  # As in an image, modules may come from anywhere.
        self._request = request
        self._search_path = list(sys.path)
        self._avoid = request["avoid"]
        self._offered: "list[str]" = []
        self._listed = 0
        self._cuda = False
        self.has_computed = False

    @abc.abstractmethod
    def listing_starts_cards(self) -> bool:
        """Whether this release starts each card merely to list it."""

    @abc.abstractmethod
    def keep_to(self, indices: "list[int]") -> bool:
        """Hide all but these of the listed cards from the framework. Return whether it can do that."""

    @abc.abstractmethod
    def compiler(self) -> "dict[str, object]":
        """What a CUDA build would compile its kernels with."""

    def python(self) -> "FoundInPython":
        with contextlib.suppress(OSError):  # The user's keras.json chooses Keras's backend, so it must apply here too.
            os.mkdir(".keras")
            shutil.copy(os.path.join(self._request["home"], ".keras/keras.json"), ".keras")
        folders = [each for path in sys.path for each in matching(path, "nvidia/*/lib")]
        folders += [sys.prefix + "/lib", *matching("/usr/local", "cuda*/lib64"), *matching("/opt", "rocm*/lib")]
        at_hand = [path for folder in folders for path in matching(folder, "lib*.so.*")]
        return {
            "python": dotted(sys.version_info[:3]),
            "prefix": os.path.realpath(sys.prefix),
            "user_site": site.USER_SITE,
            "distributions": distributions(f"{self.projects}|{_SHARED_PROJECTS}"),
            "conda": bool(matching(sys.prefix, f"conda-meta/{self.conda_package}-*.json")),
            "libraries_at_hand": [path for path in at_hand if _LIBRARY.match(os.path.basename(path))],
            "keras_backend": keras_backend(),
            "set_in": places_that_set(list(self._request["variables"]), self._request["home"]),
        }

    def packages(self) -> "FoundInPython":
        """Import the user's packages in forks of this process. An import may start a card, so busy ones are hidden."""
        say(step="importing its packages")
        before = dict(os.environ)
        os.environ.update(dict.fromkeys(_HIDING_VARIABLES if self._avoid else (), ""))
        try:
            if self._request["packages"]:
                import_packages(self._request["packages"], self._search_path)
        finally:
            for name in _HIDING_VARIABLES:
                os.environ.pop(name, None)
            os.environ.update(before)
        return {}

    def devices(self) -> "FoundInPython":
        say(step="asking the driver")
        answer = driver_probe.look([]) if self._cuda else kfd_probe.look([]) if self._rocm else None
        self._offered = [each["address"] for each in answer.get("devices", [])] if answer else []
        say(found={"driver": answer or {}})
        if self._avoid and self.listing_starts_cards():
            free = [card for card in self._offered if card not in self._avoid]
            if not (free and self.keep_to([self._offered.index(card) for card in free])):
                return {}
            self._offered, self._avoid = free, []
        say(step="listing the devices")
        self._listed = self.count_gpus()
        return {"listed": self._listed}

    def files(self) -> "dict[str, object]":
        say(step="reading the libraries' versions")
        loaded = mapped_files(_LIBRARY)
        cudnn = [cudnn_version(path) for path in loaded if os.path.basename(path).startswith("libcudnn.")]
        return {"loaded": loaded, "cudnn": next(iter(cudnn), ""), **(self.compiler() if self._cuda else {})}

    def compute(self) -> "dict[str, object]":
        """Compute on the free cards alone, or not at all: merely starting a busy card takes memory from its job."""
        addresses_are_known = len(self._offered) == self._listed
        cards = self._offered if addresses_are_known else [f"GPU {index}" for index in range(self._listed)]
        free = [card for card in cards if card not in self._avoid]
        must_choose = self._avoid and (self._cuda or self._rocm)
        if must_choose and not (addresses_are_known and free and self.keep_to([cards.index(card) for card in free])):
            return {}
        if free:
            self._gpus = free
            self._xla_is_complete |= self._rocm
        found = super().compute()
        self.has_computed = True
        return found

    def keras_of_the_environment(self) -> "dict[str, object]":
        """With another back end Keras would start another framework, which has not been kept off the busy cards."""
        return super().keras_of_the_environment() if keras_backend() == self.keras_backend else {}


def examine(probe_type: "type[DoctorProbe]") -> None:
    """Run the stages that the program's argument allows, each under its time limit."""
    request: "DoctorProbeRequest" = json.loads(sys.argv[1])
    probe = probe_type(request)
    faulthandler.enable()

    def passes(stage: str, rounds: int = 1) -> bool:
        say(begun=stage)
        faulthandler.dump_traceback_later(request["seconds"] * rounds, exit=True)
        return attempt(stage, getattr(probe, stage))

    first, *others = probe.import_stages
    if passes("python") and passes(first):
        if request["packages"]:
            say(begun="packages")
            faulthandler.cancel_dump_traceback_later()  # Each of these imports has a limit of its own.
            attempt("packages", probe.packages)
        # A failure among these stops only the computing, since the others still give evidence.
        results = [passes(stage) for stage in others]
        if request["list"]:
            results += [passes("devices", request["rounds"]), passes("files")]
        if all(results) and request["compute"]:
            passes("compute", request["rounds"])
        for stage in probe.later_stages:
            passes(stage)
    say(begun=None)
    os._exit(0)  # Tearing a framework down takes a second, and can hang.
