"""The verification ladder. It climbs from the devices to real computing, so that a failure names its layer."""

from __future__ import annotations

import json
import os
import signal
import time
from pathlib import Path
from types import ModuleType
from typing import Literal, Sequence, cast

from .._base import progress, sandbox
from .._base.process import Account, Completed, run
from .._base.sysroot import Sysroot
from .._base.text import label, listing, tail
from .._contracts.choices import RUNGS, Rung, reaches
from .._contracts.environment_request import Acceptance, version_of
from .._contracts.environment_results import Climb, Measurements
from .._contracts.facts import (
    GpuFacts,
    GpuIdentity,
)
from .._contracts.probe_answers import CudaAnswer, KfdAnswer, OfferedDevice
from .._detect import grant, occupancy
from .._detect.grant import Grant
from .._envs.container import inside
from .._envs.generation import Generation
from .._frameworks import known_frameworks
from .._in_env import driver_probe, kfd_probe
from . import import_faults, rocm, share, together
from .acceptance import AcceptanceTrial
from .early_end import BusyError, NotGrantedError, RungError
from .passes import vendor

_DRIVER_SECONDS = 120
_NO_DEVICE = 100
_FRAMEWORK_SECONDS = 3600  # A first start that compiles PTX can take half an hour.
_DRIVER_ADVICE = {
    34: "The loader found CUDA's stub library. Take its stubs folder off the loader's path.",
    100: "The driver sees no GPU. Look for NVRM lines in the kernel log.",
    802: "Start nvidia-fabricmanager, at exactly the driver's version.",
    803: "The driver's libraries and its loaded module differ. Reboot or reload the module when the host is idle.",
    804: "A cuda-compat library is in use on a GPU that it does not support. Remove it from the loader's path.",
    999: "If /dev/nvidia-uvm is missing, run `nvidia-modprobe -u -c 0` as root. If it is there, as after a suspend, "
    "reload nvidia_uvm when no job uses a GPU, and enable the units nvidia-suspend and nvidia-resume.",
}


def driver_advice(answer: CudaAnswer) -> str:
    """The usual cure for the driver probe's error."""
    return _DRIVER_ADVICE.get(answer.get("status", 0), "Check the driver's installation, libcuda.so.1 included.")


def driver_fault(answer: CudaAnswer) -> str:
    return f"The CUDA driver does not answer: {answer['error']}. {driver_advice(answer)}"


class Ladder:
    def __init__(
        self,
        generation: Generation,
        account: Account,
        root: Sysroot,
        present: list[GpuFacts],
        planned: Sequence[GpuIdentity],
    ) -> None:
        self._generation = generation
        self._framework = known_frameworks.of(generation.labels)
        self._account = account
        self._root = root
        self._rocm = generation.recipe.rocm
        self._container = inside.settings(generation.prefix)
        self._present = [gpu for gpu in present if gpu["vendor"] == vendor(generation) and not gpu["passthrough"]]
        self._planned = planned
        self._reached: Rung | None = None
        self._found: Measurements = {}
        self._warnings: list[str] = []
        self._withheld: list[str] = []
        self.grant = Grant(grant.VARIABLES[vendor(generation)])
        self.gpus: list[GpuFacts] = []  # From the driver rung on, only those that this process was granted.
        self.is_conclusive = True  # Whether the outcome says anything about the environment or the host.

    def climb(self, required: Rung, *, skip_hardware: bool, asked: Acceptance, test: bool) -> Climb:
        """Climb to the required rung, or until one fails or the cards turn out to be busy.

        From the top, try the user's packages, and with `test` their test_command. An image builder leaves that out.
        """
        try:
            with sandbox.home_of(self._account, None if self._container else self._generation.python) as home:
                env = self._climb(required, home, skip_hardware=skip_hardware)
                own = AcceptanceTrial(self._generation, self._account, home, env, with_cards=bool(self.gpus)).result(
                    asked,
                    imports=reaches(required, "libraries"),
                    test=test and not skip_hardware,
                    require_room=lambda failure: self._require_room("compute", failure),
                )
        except RungError as error:
            self.is_conclusive = not isinstance(error, NotGrantedError)
            return {
                **self._so_far(),
                "status": "failed",
                "failed_rung": error.rung,
                "cause": str(error),
                "log": error.log,
            }
        except BusyError as error:
            self.is_conclusive = False
            return {**self._so_far(), "status": "busy", "cause": str(error)}
        return {**self._so_far(), "verified": reaches(self._reached, "compute"), "acceptance": own}

    def _so_far(self) -> Climb:
        return {
            "status": "passed",
            "failed_rung": None,
            "cause": None,
            "log": "",
            "rung": self._reached,
            "verified": False,
            "user": self._account.name,
            "found": self._found,
            "withheld": self._withheld,
            "warnings": self._warnings,
        }

    def _climb(self, required: Rung, home: Path, *, skip_hardware: bool) -> dict[str, str]:
        """Return the variables with which the user's own code gets the same cards."""
        env = {
            **sandbox.clean_environment(self._account, home),
            **inherited_variables(),
            **known_frameworks.probe_variables(home),
        }
        if self._rocm:  # HIP obeys this one too, and the scheduler's choice is in ROCR_VISIBLE_DEVICES already.
            env.pop("CUDA_VISIBLE_DEVICES", None)
        if self._planned and not skip_hardware:
            self._find_devices()
            self._reached = "devices"
            if required == "devices":
                return env
            processes = self._take_share(required, home, env)
        else:
            processes = [{}]
            if self._container:  # It gets no cards.
                self._container["accelerator"] = "cpu"
        self._reached = "driver" if not skip_hardware else None
        rungs = RUNGS[RUNGS.index("libraries") : RUNGS.index(required) + 1]
        for devices in processes if rungs else ():
            narrowed = {**env, self.grant.variable: ",".join(devices)}
            names, started = list(devices.values()), time.monotonic()
            self._require_whole_rocm(home, narrowed)
            try:
                self._ask_framework(rungs, names, home, narrowed)
                if len(names) > 1 and "compute" in rungs:
                    self._ask_together(names, time.monotonic() - started, home, narrowed)
            except RungError as error:
                self._require_room(error.rung, f"{error}\n{error.log}")  # A job may have started meanwhile.
                raise
        return {**env, self.grant.variable: ",".join(processes[0])} if self.gpus else env

    def _take_share(self, required: Rung, home: Path, env: dict[str, str]) -> list[dict[str, str]]:
        def offered_with(entry: str) -> Sequence[OfferedDevice]:
            return self._probe_cuda(home, {**env, self.grant.variable: entry}).get("devices", [])

        self.grant = Grant.of_this_process(self._root, vendor(self._generation))
        try:
            offered = (self._ask_kfd if self._rocm else self._ask_cuda)(home, env)
            own = share.divide(self.grant, self.gpus, offered, offered_with)
        except RungError as error:
            if error.rung == "devices":
                self._reached = None
            if occupancy.OUT_OF_MEMORY.search(str(error)):
                self._require_room(required, str(error))
            raise
        self.gpus, self._withheld = own.gpus, own.withheld
        self._require_room(required)
        return own.processes

    def _find_devices(self) -> None:
        unclaimed = list(self._present)
        for wanted in sorted(self._planned, key=lambda gpu: not gpu.get("address")):
            key: Literal["address", "pci_id"] = "address" if wanted.get("address") else "pci_id"
            # A card that was declared by name alone can be any.
            gpu = next((gpu for gpu in unclaimed if wanted.get(key) in (None, gpu[key])), None)
            if gpu is None:
                raise RungError(
                    "devices",
                    f"{label(wanted)} is not on this host. If it was taken out, run gpulab.stack.site with "
                    "gpu_host_accept_gpus=true.",
                )
            if gpu["driver"] not in ("amdgpu" if self._rocm else "nvidia", None):
                raise RungError("devices", f"{label(gpu)} is bound to {gpu['driver']}, not to its vendor's driver.")
            unclaimed.remove(gpu)
            self.gpus.append({**gpu, "name": gpu["name"] or wanted.get("name")})

    def _require_room(self, rung: Rung, failure: str = "") -> None:
        # Jobs on a card's other instances take nothing from the one that was granted.
        own_memory = self.grant.names_instances and not occupancy.OUT_OF_MEMORY.search(failure)
        if self.gpus and reaches(rung, "compute") and not own_memory:
            reasons = occupancy.busy(self._root, [gpu["address"] for gpu in self.gpus if gpu["address"]], failure)
            if reasons:
                raise BusyError(listing(reasons))

    def _ask_kfd(self, home: Path, env: dict[str, str]) -> Sequence[OfferedDevice]:
        """Return the devices that the runtime offers."""
        allowed = [gpu for gpu in self.gpus if gpu["address"] not in self.grant.denied]
        problem = rocm.without_node(self._root, allowed)  # A cgroup also hides a card's node in the topology.
        if problem:
            raise RungError("driver", problem)
        answer = self._probe_kfd("driver", home, env)
        problem = rocm.closed(answer, allowed, self._account.name) if allowed else None
        if problem:
            raise RungError("devices", problem)
        offered = [] if answer["closed"] else answer["devices"]
        unseen = share.unexplained(self.grant, self.gpus, offered)
        if unseen:
            raise RungError("driver", self._hiding(unseen))
        return offered

    def _hiding(self, unseen: list[str]) -> str:
        setting = f"{self.grant.variable}={self.grant.value}"
        if self.grant.in_a_job:
            return f"The driver does not offer {listing(unseen)} to this job, which has {setting}. See the kernel log."
        return f"{setting} hides {listing(unseen)}. Unset it, or leave those out of the plan."

    def _require_whole_rocm(self, home: Path, env: dict[str, str]) -> None:
        if self._rocm:
            problem = rocm.unfit(self._generation, lambda *paths: self._probe_kfd("libraries", home, env, *paths))
            if problem:
                raise RungError("libraries", problem)

    def _probe_kfd(self, rung: Rung, home: Path, env: dict[str, str], *libraries: str) -> KfdAnswer:
        done = self._run(kfd_probe, home, env, _DRIVER_SECONDS, *libraries)
        if not done.ok:
            raise RungError(rung, f"The check of the GPUs and ROCm's libraries {done.ending}.", done.output)
        return cast(KfdAnswer, json.loads(done.stdout.splitlines()[-1]))

    def _probe_cuda(self, home: Path, env: dict[str, str]) -> CudaAnswer:
        done = self._run(driver_probe, home, env, _DRIVER_SECONDS)
        if not done.ok:
            raise RungError("driver", f"A call to the CUDA driver {done.ending}.", done.output)
        return cast(CudaAnswer, json.loads(done.stdout.splitlines()[-1]))

    def _ask_cuda(self, home: Path, env: dict[str, str]) -> Sequence[OfferedDevice]:
        """Return the devices that the driver offers."""
        if all(gpu["address"] in self.grant.denied for gpu in self.gpus):
            return []
        answer = self._probe_cuda(home, env)
        offered = list(answer.get("devices", []))
        broken = "error" in answer and answer.get("status") != _NO_DEVICE
        unseen = share.unexplained(self.grant, self.gpus, offered)
        closed = [node for node in answer["closed_nodes"] if not grant.is_denied(self._root, node)]
        if closed and (unseen or not offered):
            raise RungError(
                "devices",
                f"The user '{self._account.name}' may not open {listing(closed)}. "
                f"Open them to everyone, or set {self._framework.name}_verify_user to a member of their group.",
            )
        if unseen and self.grant.value is not None and not broken:
            raise RungError("driver", self._hiding(unseen))
        if broken or (unseen and "error" in answer):
            raise RungError("driver", driver_fault(answer))
        if unseen:
            raise RungError(
                "driver", f"The CUDA driver does not offer {listing(unseen)}. Look for NVRM lines in the kernel log."
            )
        return offered

    def _ask_framework(self, rungs: tuple[Rung, ...], names: list[str], home: Path, env: dict[str, str]) -> None:
        request = {
            "rungs": rungs,
            "libraries": self._generation.labels["libraries"],
            "xla": self._generation.labels["xla"],
            "rocm": bool(self._rocm),
            "image": bool(self._generation.recipe.image),
            "gpus": names,
        }
        with progress.step(f"verifying {self._generation.name}", sandbox.probe_step):
            done = self._run(self._framework.probe, home, env, _FRAMEWORK_SECONDS, json.dumps(request))
        step, error, remaining = "starting Python", None, list(rungs)
        for event in sandbox.events(done):
            step, error = event.get("step", step), event.get("error")
            if "warning" in event and event["warning"] not in self._warnings:
                self._warnings.append(event["warning"])
            if "passed" in event:
                self._reached = remaining.pop(0)
                self._note(cast(Measurements, event["found"]))
        if remaining:
            why = self._framework.explain(remaining[0], f"{error or ''}\n{done.stderr}")
            if self._rocm and not why:
                why = rocm.explain_import(error or "", self._rocm["version"])
            if remaining[0] == "libraries" and not why:
                why = import_faults.cure_for_python(error or "")
            cause = f"{step[0].upper()}{step[1:]} failed: {error or _crash(done)}"
            raise RungError(remaining[0], f"{cause.rstrip('.')}. {why}" if why else cause, tail(done.stderr))

    def _note(self, found: Measurements) -> None:
        """Add what a rung found. With MIG each instance has a process of its own, and their results add up."""
        before = self._found
        self._found = {**before, **found}
        if "listed" in found:
            self._found["listed"] += before.get("listed", 0)
        if "computed_on" in found:
            self._found["computed_on"] = [*before.get("computed_on", []), *found["computed_on"]]
        if "compiled_on" in found:
            self._found["compiled_on"] = [*before.get("compiled_on", []), *found["compiled_on"]]
        if "gflops" in found:
            self._found["gflops"] = {**before.get("gflops", {}), **found["gflops"]}

    def _ask_together(self, names: list[str], alone: float, home: Path, env: dict[str, str]) -> None:
        """Test the cards together. That gets a process of its own, since only killing one ends a hang in the driver."""
        built_in = self._framework.has_nccl_built_in(version_of(self._generation.labels))
        seconds = together.time_limit(alone, self.gpus, nccl_built_in=built_in)
        with progress.step(f"verifying {self._generation.name} on all GPUs together", sandbox.probe_step):
            done = self._run(self._framework.together_probe, home, env, seconds, json.dumps(names))
        outcome, log = together.judge(done, seconds, self._framework), together.log(done)
        reached, self._reached = self._reached, "listing"
        if outcome.is_fatal:
            raise RungError("compute", outcome.problem, log)
        if outcome.problem:
            self._require_room("compute", f"{outcome.problem}\n{log}")
            self._warnings.append(outcome.problem)
        self._reached, self._found["together"] = reached, outcome.found

    def _run(self, probe: ModuleType, home: Path, env: dict[str, str], timeout: int, *arguments: str) -> Completed:
        script = sandbox.write_probe(home, probe, self._account)
        if self._container:
            argv = [script, *arguments]
            return inside.python(self._container, argv, timeout=timeout, env=env, cwd=home, account=self._account)
        return run(
            [self._generation.python, script, *arguments], timeout=timeout, env=env, cwd=home, account=self._account
        )


def inherited_variables() -> dict[str, str]:
    """The variables that a probe keeps: the scheduler's choice of cards, and the path of a container's driver."""
    names = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "ROCR_VISIBLE_DEVICES")
    kept = {name: os.environ[name] for name in names if name in os.environ}
    folders = [
        each
        for each in os.environ.get("LD_LIBRARY_PATH", "").split(":")
        if each and os.path.exists(f"{each}/libcuda.so.1")
    ]
    return {**kept, "LD_LIBRARY_PATH": ":".join(folders)} if folders else kept


def _crash(done: Completed) -> str:
    hints: dict[int, str] = {
        signal.SIGILL: " The CPU lacks an instruction that this build uses.",
        signal.SIGKILL: " The host may have run out of memory.",
    }
    return f"Python {done.ending}.{hints.get(-(done.status or 0), '')}"
