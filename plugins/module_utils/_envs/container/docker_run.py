"""The `docker run` that makes a container feel like a process of its user's."""

from __future__ import annotations

import csv
import glob
import io
import json
import os
import re
import shutil
from dataclasses import dataclass, field
from typing import Mapping, Sequence

from ..._base.errors import StackError
from ..._base.process import Account, run
from ..._base.sysroot import Sysroot
from ..._detect import smi

INSIDE = "inside"  # Below a generation: a virtual environment on the image's Python.
NOT_STARTED = 125  # Docker's own status for a container that did not start.
# Docker's client gives every container the proxies in its config.json, passwords included, unless these are set.
NO_PROXIES = [
    f"{name}=" for kind in ("http", "https", "ftp", "all") for name in (f"{kind}_proxy", f"{kind.upper()}_PROXY")
]
_SECONDS = 60
_HANDED_ON = re.compile(
    r"(TF|XLA|KERAS|NCCL|OMP|HSA|MIOPEN|SLURM|LC)_\w+|(CUDA|ROCR|HIP)_VISIBLE_DEVICES|CUDA_(DEVICE_ORDER|CACHE_\w+)"
    r"|HOME|USER|LANG|TERM|TZ|TMPDIR|JUPYTER_TOKEN|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|(?i:\w+_proxy)"
)
# These folders are never mounted, because the host's would cover the image's own.
_THE_IMAGES = re.compile(r"/(?!dev/shm(/|$))(opt|var|run|(usr|etc|bin|sbin|lib(x?32|64)?|dev|proc|sys)(/.*)?)?")


@dataclass
class Container:
    image: str  # By digest.
    prefix: str
    accelerator: str
    account: Account
    cwd: str = "/"
    folders: Sequence[str] = ()  # Mounted at their own paths, as `cwd` is.
    options: Sequence[str] = ()
    name: str = field(default_factory=lambda: f"gpulab-{os.urandom(6).hex()}")

    @property
    def python(self) -> str:
        return f"{self.prefix}/{INSIDE}/bin/python"

    def command(self, argv: Sequence[str], variables: Sequence[str]) -> list[str]:
        """The command line. A variable is `NAME=value`, or just the name of one of the client's, to hide its value."""
        places = {os.path.normpath(each) for each in (self.cwd, *self.folders) if os.path.isabs(each)}
        shared = sorted(each for each in places if os.path.exists(each) and can_be_shared(each))
        groups = {*self.account.extra_groups, *(os.stat(node).st_gid for node in _amd_nodes(self.accelerator))} - {0}
        return [
            *(program(), "run", "--rm", "--init", "--log-driver=none", f"--name={self.name}", "--network=host"),
            *("--cap-drop=ALL", "--security-opt=no-new-privileges", "--security-opt=label=disable", "--shm-size=8g"),
            f"--user={self.account.uid}:{self.account.gid}",
            *(f"--group-add={each}" for each in sorted(groups)),
            *(mount(each) for each in shared),
            *([] if self.prefix in shared else [mount(self.prefix, "readonly")]),
            f"--workdir={self.cwd}",
            *(f"--env={each}" for each in variables),
            *gpu_options(self.accelerator),
            *self.options,
            f"--entrypoint={argv[0]}",
            self.image,
            *argv[1:],
        ]

    def remove(self) -> None:
        """Remove the container, which killing Docker's client would leave running."""
        run([program(), "rm", "--force", self.name], timeout=_SECONDS)


def program() -> str:
    found = shutil.which("docker", path=f"{os.environ.get('PATH', '')}:/usr/local/bin:/usr/bin:/snap/bin".lstrip(":"))
    if found is None:
        raise StackError("This host has no Docker. Run gpulab.stack.site with gpu_containers_install_docker=true.")
    return found


def can_be_shared(folder: str) -> bool:
    return not _THE_IMAGES.fullmatch(folder)


def handed_on(variables: Mapping[str, str]) -> list[str]:
    return sorted(filter(_HANDED_ON.fullmatch, variables))


def mount(path: str, *flags: str) -> str:
    """The option that mounts a path at the same place. Docker reads it as a line of CSV."""
    line = io.StringIO()
    csv.writer(line).writerow(["type=bind", f"source={path}", f"target={path}", *flags])
    return f"--mount={line.getvalue()[:-2]}"


def runtimes() -> list[str]:
    """The names of Docker's runtimes. It raises if Docker does not answer this user."""
    done = run([program(), "info", "--format={{json .Runtimes}}"], timeout=_SECONDS)
    # Some releases of the client exit with 0 without a daemon.
    names = json.loads(done.stdout.strip() or "null") if done.ok else None
    if not names:
        why = run([program(), "version", "--format={{.Server.Version}}"], timeout=_SECONDS)
        raise StackError(
            f"Docker does not answer the user {Account.current().name}: {why.stderr.strip() or why.ending}"
        )
    return list(names)


def gpu_options(accelerator: str) -> list[str]:
    """The options that hand over the cards of this process, and no others: the daemon is outside a job's cgroup."""
    if accelerator != "cuda":
        # NVIDIA's images ask for every card, which a default runtime of `nvidia` would grant.
        return ["--env=NVIDIA_VISIBLE_DEVICES=void", *(f"--device={node}" for node in _amd_nodes(accelerator))]
    answer = smi.query(Sysroot(), "gpu", ["uuid"])
    if not answer.rows:
        raise StackError(f"nvidia-smi lists no GPU to hand to the container. {answer.message}".strip())
    cards = ["all"] if os.path.exists("/dev/dxg") else [row["uuid"] for row in answer.rows]  # WSL2 cannot choose.
    if "nvidia" in runtimes():
        wanted = (f"NVIDIA_VISIBLE_DEVICES={','.join(cards)}", "NVIDIA_DRIVER_CAPABILITIES=compute,utility")
        return ["--runtime=nvidia", *(f"--env={each}" for each in wanted)]
    if glob.glob("/etc/cdi/nvidia*") or glob.glob("/var/run/cdi/nvidia*"):
        return [f"--device=nvidia.com/gpu={each}" for each in cards]
    raise StackError(
        "Docker cannot hand out NVIDIA's GPUs yet. Run gpulab.stack.site with --become, or the role gpu_containers."
    )


def for_every_gpu(*, nvidia: bool, amd: bool) -> list[str]:
    """The options for a user's own `docker run`. Groups go by number, since an image has other names for them."""
    nodes = _amd_nodes("rocm") if amd else []
    groups = sorted({os.stat(node).st_gid for node in nodes} - {0})
    return [
        *(["--runtime=nvidia", "--env=NVIDIA_VISIBLE_DEVICES=all"] if nvidia else []),
        *(["--device=/dev/kfd", "--device=/dev/dri"] if nodes else []),
        *(f"--group-add={each}" for each in groups),
    ]


def _amd_nodes(accelerator: str) -> list[str]:
    nodes = ["/dev/kfd", *sorted(glob.glob("/dev/dri/renderD*"))] if accelerator == "rocm" else []
    return list(filter(_opens, nodes))


def _opens(node: str) -> bool:
    try:
        os.close(os.open(node, os.O_RDWR))
    except OSError:
        return False
    return True


def apptainer(reference: str, accelerator: str) -> str:
    """The command for people who may not use Docker."""
    option = {"cuda": " --nv", "rocm": " --rocm"}.get(accelerator, "")
    return f"apptainer exec{option} docker://{reference} python3"
