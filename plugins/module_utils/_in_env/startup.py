"""Runs whenever an environment's Python starts, so that the environment needs no activation.

gpulab.stack copies this file into site-packages and appends a call to `start`.
It must run on Python 3.6, and it imports as little as it can.
"""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

import os
import site
import sys

TYPE_CHECKING = False  # Importing typing would slow every start.
if TYPE_CHECKING:
    from typing import Any, Callable

PRELOAD_ERRORS: "dict[str, str]" = {}
# A variable that we set has a twin with the first prefix and the same value. The second keeps what it replaced.
SET, _WAS = "GPULAB_SET_", "GPULAB_WAS_"
_EXTENDED = ("PATH", "XLA_FLAGS")  # We add to these, and a job may add more.
# Python, the loader and the C library read these before any hook can set them.
_READ_AT_START = ("PYTHON", "LD_", "LC_", "LANG", "MALLOC_", "GLIBC_TUNABLES")
_OVERRIDE = "HSA_OVERRIDE_GFX_VERSION"
_BEFORE_ROCM_PATH = {"HIP_DEVICE_LIB_PATH": "amdgcn/bitcode", "LLVM_PATH": "llvm"}  # XLA prefers these.
_NETWORK_FILE_SYSTEMS = ("nfs", "lustre", "gpfs", "beegfs", "cifs", "ceph")
_PIP_COMMANDS = ("pip._internal.commands.install", "pip._internal.commands.check", "pip._internal.commands.show")
_PERSONAL_MARKER = "/lib/gpulab-personal/in-use"
COMPILERS = ".gpulab/compilers"  # It has links named gcc and g++, if the environment brings those.
_CPP_HEADERS = "/usr/include/c++"  # It has a folder for each release of the host's g++, which brings C's headers too.
_OLDEST_GCC = 10  # The first that knows -std=c++20.


def start(
    prefix: str,
    own_path: str,
    variables: "dict[str, bytes]",
    libraries: "list[str]",
    xla_folder: str,
    xla_variables: "list[str]",
    hidden_gpus: "list[str]",
    rocm: "dict[str, list[str]]",
    modules: "dict[str, list[str]]",
    programs: bool,
    for_uv: "dict[str, str]",
) -> None:
    """Set the variables now, and the rest once a framework is imported.

    `modules` names the environment's `own` frameworks, those that use its `libraries`, those that need a `compiler`,
    and those that use `cards`.
    Paths are relative to `prefix`, the generation's real folder. Values are bytes, which every locale can hold.
    With `programs` the environment's bin goes on PATH. `for_uv` has the variables of a personal environment, and is
    empty in a container, which has neither those nor the guard for pip.
    """
    _drop_user_site()
    _leave_the_link(__file__[: -len(own_path) - 1], prefix)
    _mark_in_use(prefix + "/.gpulab/in-use")
    personal = sys.prefix != prefix and os.path.exists(sys.prefix + _PERSONAL_MARKER)
    if personal:
        _enter_personal_build()
    inherited = _start_up_variables()
    take_back()
    own = {name: os.fsdecode(value) for name, value in variables.items()}
    if personal:
        own.update({name: os.path.join(prefix, path) for name, path in for_uv.items()})
    if rocm:
        _choose_rocm(rocm, own)
    for name, value in own.items():
        if name not in os.environ:
            _set(name, value)
    if _start_up_variables() != inherited:
        _start_again()
    if programs:  # A virtual environment's own python and pip stay in front.
        folders = dict.fromkeys([sys.prefix + "/bin", prefix + "/bin", os.environ.get("PATH", os.defpath)])
        _set("PATH", os.pathsep.join(folders))
    if for_uv:
        sys.meta_path.insert(0, _Guard({*_PIP_COMMANDS, *(modules["own"] if personal else ())}, personal=personal))
    if libraries or xla_folder or rocm:
        _before(modules["libraries"], lambda: _offer_libraries(prefix, libraries, xla_folder, xla_variables, rocm))
    _before(modules["compiler"], lambda: _offer_compilers(prefix))
    if hidden_gpus:  # The last hook runs first, and so before any library can start a card.
        variable = "ROCR_VISIBLE_DEVICES" if rocm else "CUDA_VISIBLE_DEVICES"
        _before(modules["cards"], lambda: _hide(hidden_gpus, prefix + "/.gpulab/driver_probe.py", variable))


def _before(modules: "list[str]", prepare: "Callable[[], None]") -> None:
    if modules:
        sys.meta_path.insert(0, _BeforeImport(modules, prepare))


def _offer_libraries(
    prefix: str, libraries: "list[str]", xla_folder: str, xla_variables: "list[str]", rocm: "dict[str, list[str]]"
) -> None:
    _preload([os.path.join(prefix, each) for each in libraries])
    if xla_folder:
        _show_xla_its_compiler(os.path.join(prefix, xla_folder), xla_variables)
    if rocm:
        _load_rocm(rocm)


def _offer_compilers(prefix: str) -> None:
    """Put the environment's gcc and g++ on PATH: last, unless the system's own are incomplete or too old.

    CC and CXX stay as they are, since they would also steer a job's other builds and nvcc. The environment's bin goes
    last, for the tools that such builds call, such as openssl.
    """
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    releases = [each.split(".")[0] for each in os.listdir(_CPP_HEADERS)] if os.access(_CPP_HEADERS, os.R_OK) else []
    is_fit = any(int(each) >= _OLDEST_GCC for each in releases if each.isdigit())
    systems = [index for index, each in enumerate(folders) if each.rstrip("/") in ("/usr/bin", "/bin")]
    folders.insert(systems[0] if systems and not is_fit else len(folders), os.path.join(prefix, COMPILERS))
    _set("PATH", os.pathsep.join([*folders, prefix + "/bin"]))


def take_back() -> None:
    """Undo what the environment of a parent process has set. What the job itself has changed since stays."""
    for name in [each[len(SET) :] for each in os.environ if each.startswith(SET)]:
        value, was, now = os.environ.pop(SET + name), os.environ.pop(_WAS + name, None), os.environ.get(name)
        if name.endswith("_VISIBLE_DEVICES"):  # A scheduler may have given this process just those cards.
            continue
        if now == value and was is None:
            del os.environ[name]
        elif now == value or (now and value and name in _EXTENDED):
            os.environ[name] = now.replace(value, was or "", 1)


def _set(name: str, value: str) -> None:
    now = os.environ.get(name)
    if now is not None and now != os.environ.get(SET + name):
        os.environ[_WAS + name] = now
    os.environ[name] = os.environ[SET + name] = value


def _start_up_variables() -> "dict[str, str]":
    return {name: os.environ[name] for name in os.environ if name.startswith(_READ_AT_START)}


def _start_again() -> None:
    """Run the same command in this process, so that the variables take effect.

    Only while Python itself is starting: not in a program that embeds it, nor when a job calls `site.addsitedir`.
    """
    outermost = sys._getframe()
    while outermost.f_back:
        outermost = outermost.f_back
    try:
        if "importlib" in outermost.f_code.co_filename and os.path.samefile("/proc/self/exe", sys.executable):
            with open("/proc/self/cmdline", "rb") as file:
                arguments = file.read().split(b"\0")[1:-1]
            os.execv(sys.executable, [os.fsencode(sys.executable), *arguments])  # noqa: S606
    except OSError:  # Nothing here may stop a job.
        pass


def _drop_user_site() -> None:
    """Remove ~/.local, and what its .pth files added: they come before our site-packages."""
    site.ENABLE_USER_SITE = False
    own = os.path.dirname(__file__)
    if site.USER_SITE in sys.path and own in sys.path:
        del sys.path[sys.path.index(site.USER_SITE) : sys.path.index(own)]


def _leave_the_link(link: str, prefix: str) -> None:
    """Replace the link in Python's paths, or a running job would import from the new generation after a switch."""
    if link == prefix:
        return

    def real(path: str) -> str:
        return prefix + path[len(link) :] if (path + "/").startswith(link + "/") else path

    sys.path[:] = map(real, sys.path)
    site.PREFIXES[:] = map(real, site.PREFIXES)
    for name in ("prefix", "exec_prefix", "base_prefix", "base_exec_prefix", "executable", "_base_executable"):
        if getattr(sys, name, None):
            setattr(sys, name, real(getattr(sys, name)))
    for module in list(sys.modules.values()):
        folders = getattr(module, "__dict__", {}).get("__path__")
        if isinstance(folders, list):
            folders[:] = map(real, folders)


def _enter_personal_build() -> None:
    """Leave the links of a personal environment's folder too, so that its update does not reach a running job."""
    link, build = sys.prefix, os.path.dirname(os.path.realpath(sys.prefix + "/lib"))
    for folder in ("/lib", "/bin"):
        _leave_the_link(link + folder, build + folder)
    site.PREFIXES[:] = [build if each == link else each for each in site.PREFIXES]
    sys.prefix = sys.exec_prefix = build
    _mark_in_use(build + _PERSONAL_MARKER)


def _mark_in_use(marker: str) -> None:
    """Hold a shared lock for the life of the process, which keeps its environment from being deleted."""
    try:
        import fcntl

        fcntl.flock(os.open(marker, os.O_RDONLY), fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError:  # Pruning also looks in /proc, and nothing here may stop a job.
        pass


class _Guard:
    """An import hook that leaves these modules to pip_guard.py, which no other job has to load."""

    def __init__(self, modules: "set[str]", *, personal: bool) -> None:
        self._modules = modules
        self._personal = personal

    def find_spec(self, name: str, path: object = None, target: object = None) -> "Any":
        if name not in self._modules:
            return None
        try:
            package = __import__("_gpulab_personal.pip_guard")
        except ImportError:  # pip's build isolation takes the shared packages off the path.
            return None
        return package.pip_guard.find_spec(name, path, personal=self._personal)


class _BeforeImport:
    """An import hook that calls `prepare` once, just before one of the modules runs. Merely finding one does not."""

    def __init__(self, modules: "list[str]", prepare: "Callable[[], None]") -> None:
        self._modules = modules
        self._prepare = prepare
        self._searching = self._done = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> "Any":
        if name not in self._modules or self._done or self._searching:
            return None
        self._searching = True  # Other hooks may ask us in turn.
        try:
            finders: Any = [each for each in sys.meta_path if hasattr(each, "find_spec")]
            spec = next(filter(None, (each.find_spec(name, path, target) for each in finders)), None)
        finally:
            self._searching = False
        if spec and hasattr(spec.loader, "exec_module"):
            self._prepare_before(spec.loader)
        return spec

    def _prepare_before(self, loader: "Any") -> None:
        execute = loader.exec_module

        def exec_module(module: "Any") -> None:
            if module.__name__ in self._modules:
                vars(loader).pop("exec_module", None)
                if not self._done:
                    self._done = True
                    self._prepare()
            execute(module)

        loader.exec_module = exec_module


def _choose_rocm(rocm: "dict[str, list[str]]", variables: "dict[str, str]") -> None:
    """Point XLA at this environment's ROCm. A login script may name another release's bitcode and linker."""
    folder = variables.get("ROCM_PATH", "".join(rocm["folders"][:1]))  # A framework that carries ROCm has no folder.
    # An image may keep its ROCm elsewhere, and say where.
    if folder and (os.path.isdir(folder) or "ROCM_PATH" not in os.environ):
        _set("ROCM_PATH", folder)
        for name, place in _BEFORE_ROCM_PATH.items():
            if name in os.environ:
                _set(name, variables.get(name, os.path.join(folder, place)))
    if not os.environ.get(_OVERRIDE, "unset").strip():  # The runtime would take it for gfx000.
        del os.environ[_OVERRIDE]


def override_fits(override: str, target: str) -> bool:
    """Whether HSA_OVERRIDE_GFX_VERSION is safe for a card, which it is only within the card's own generation."""
    return override.split(".")[:2] == [target[3:-2], target[-2]]


def _load_rocm(rocm: "dict[str, list[str]]") -> None:
    override = os.environ.get(_OVERRIDE)
    if override and not all(override_fits(override, target) for target in rocm["targets"]):
        sys.stderr.write(
            f"gpulab.stack: {_OVERRIDE}={override} does not fit this host's {', '.join(rocm['targets'])}, "
            "and can give wrong numbers. Unset it.\n"
        )
    _keep_miopen_off_the_network()
    _preload(rocm["libraries"])


def _keep_miopen_off_the_network() -> None:
    """Move MIOpen's caches out of a home on the network, where parallel jobs corrupt their SQLite files."""
    folder = f"/var/tmp/miopen-{os.getuid()}"  # noqa: S108
    try:
        with open("/proc/self/mounts", encoding="utf-8", errors="replace") as mounts:
            if not is_on_the_network(os.path.realpath(os.path.expanduser("~")), mounts.readlines()):
                return
        os.makedirs(folder, mode=0o700, exist_ok=True)
        if os.lstat(folder).st_uid == os.getuid():
            os.environ.setdefault("MIOPEN_USER_DB_PATH", folder)
            os.environ.setdefault("MIOPEN_CUSTOM_CACHE_DIR", folder)
    except OSError:  # Nothing here may stop a job.
        pass


def is_on_the_network(path: str, mounts: "list[str]") -> bool:
    kinds = {line.split()[1].rstrip("/") + "/": line.split()[2] for line in mounts}
    nearest = max(filter((path + "/").startswith, kinds), key=len, default="")
    return kinds.get(nearest, "").startswith(_NETWORK_FILE_SYSTEMS)


def _hide(cards: "list[str]", probe: str, variable: str) -> None:
    """Take cards out of the variable that lists the visible ones.

    Only the driver knows what the entries mean, and it reads them once per process. So a child process asks it.
    """
    import json
    import subprocess

    try:
        devices = json.loads(subprocess.check_output([sys.executable, "-I", "-S", probe], timeout=120))["devices"]
    except (OSError, ValueError, KeyError, subprocess.SubprocessError):  # The framework will find no GPU either.
        return
    inherited = os.environ.get(variable)
    entries = inherited.split(",") if inherited else [str(device["ordinal"]) for device in devices]
    kept = [
        entries[each["ordinal"]] for each in devices if each["address"] not in cards and each["pci_id"] not in cards
    ]
    os.environ[variable] = ",".join(kept)


def _preload(libraries: "list[str]") -> None:
    """Load libraries by path. The loader then reuses them by name, whatever the search paths say."""
    import ctypes

    for path in libraries:
        try:
            ctypes.CDLL(path)
        except OSError as error:
            PRELOAD_ERRORS[os.path.basename(path)] = str(error)


def _show_xla_its_compiler(folder: str, variables: "list[str]") -> None:
    """A framework may prefer the CUDA that one of `variables` names, as a login script sets them."""
    for name in variables:
        if name in os.environ:
            _set(name, folder)
    flags = os.environ.get("XLA_FLAGS", "")
    # Without a leading dash, the value names a file of flags.
    if "xla_gpu_cuda_data_dir" not in flags and flags.lstrip()[:1] in ("", "-"):
        _set("XLA_FLAGS", f"{flags} --xla_gpu_cuda_data_dir={folder}".strip())
    _set("PATH", folder + "/bin" + os.pathsep + os.environ.get("PATH", os.defpath))
