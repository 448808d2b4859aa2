"""Benchmarks each idle card of a host in a process of its own, beside the CPU."""

from __future__ import annotations

import re
import statistics
from dataclasses import dataclass, field
from typing import Callable, TypedDict, cast, get_args

from .._base import progress, sandbox
from .._base.errors import StackError
from .._base.process import Account, never
from .._base.sysroot import Sysroot
from .._base.text import label, listing, tail
from .._contracts.benchmark import (
    BenchmarkProbeRequest,
    BenchmarkRequest,
    CardTiming,
    HostTimings,
    InterpreterTimings,
    MeasureName,
    Spread,
    Timing,
    TimingStatus,
)
from .._contracts.doctor import RuntimeAnswer
from .._contracts.facts import GpuFacts, Vendor
from .._contracts.gpu_state import GpuJob
from .._detect import occupancy, vitals
from .._detect.grant import VARIABLES
from .._envs import generation
from .._envs.layout import Layout
from .._in_env import driver_probe, kfd_probe
from .._install.driver import nvidia_mig
from .._pythons import accounts, discovery, frameworks, session
from .._pythons.discovery import Interpreter
from .._pythons.framework_traits import FrameworkTraits
from .._verify import ladder
from . import past_results
from .watch import Watch

_MEASURES: list[MeasureName] = list(get_args(MeasureName))
_ON_THE_CPU: list[MeasureName] = [each for each in _MEASURES if each != "host_to_device"]
_START_SECONDS = 3600  # A first start that compiles PTX can take half an hour.
_IDLE_PERCENT = 20
_CUDA_ERROR_NO_DEVICE = 100


class _Found(TypedDict, total=False):
    """What the probe's stages report: the first its versions, and each measure its rates."""

    version: str
    keras: str
    rates: list[float]


def benchmark(request: BenchmarkRequest, *, keep: bool) -> HostTimings:
    """With `keep`, the figures are added to the host's earlier ones."""
    asking, layout = accounts.asker(request), Layout.at(request["root"])
    gpus = [gpu for gpu in request["facts"]["gpus"] if not gpu["passthrough"]]
    # NVIDIA's integrated GPUs are for computing, and most of AMD's for a screen.
    gpus = [gpu for gpu in gpus if not (gpu["integrated"] and gpu["vendor"] == "amd")]
    gpus = [gpu for gpu in gpus if gpu["address"] not in request["excluded"]]
    data = request["data"] and discovery.expanded(request["data"], accounts.home(asking))
    results = []
    for interpreter in _choose(request["interpreter"], layout, asking, gpus):
        account = accounts.runner(interpreter, asking)
        with session.opened(interpreter, account, accounts.whose_shell(account, asking), request["scripts"]) as opened:
            opened.folders = [data] if data else []
            main = opened.start(_START_SECONDS)[1][0]
            results.append(_Timer(Sysroot(), opened, {**request, "data": data}, main).time(gpus))
    first, *containers = results
    return {**first, "containers": containers, **past_results.recall_and_keep(layout, first, keep=keep)}


def _choose(named: str | None, layout: Layout, asking: Account, gpus: list[GpuFacts]) -> list[Interpreter]:
    """One native Python, followed by our containers. A GPU host prefers a GPU build, and then one of ours."""
    home = accounts.home(asking)
    if named:
        return [discovery.named(named, home)]
    found = discovery.InterpreterSearch(layout, home).interpreters()
    # Someone else's environment is not borrowed unasked.
    usable = [each for each in found if accounts.is_own_or_shared(each, asking)]
    in_use = filter(None, (generation.current(layout, name) for name in layout.environment_names()))
    containers = [
        Interpreter(f"{layout.link(each.name)}/bin/python", ours=True)
        for each in in_use
        if each.recipe.image and not (gpus and each.labels["accelerator"] == "cpu")
    ]
    if not (usable or containers):
        raise StackError(
            f"No {frameworks.TITLES} was found to benchmark with. Run gpulab.stack.site first, or name a Python in "
            "gpu_host_benchmark_interpreter."
        )
    return [*sorted(usable, key=lambda each: bool(gpus) and not discovery.has_gpu_packages(each))[:1], *containers]


@dataclass
class _Timer:
    """Times the devices with one interpreter."""

    root: Sysroot
    session: session.Session
    request: BenchmarkRequest
    framework: FrameworkTraits
    _version: str | None = None
    _keras: str | None = None
    _answers: dict[Vendor, RuntimeAnswer] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # An environment's start-up could otherwise number the cards differently from the driver's probe.
        self.session.variables.setdefault("CUDA_DEVICE_ORDER", "FASTEST_FIRST")

    def time(self, gpus: list[GpuFacts]) -> InterpreterTimings:
        cards = [self._card(gpu) for gpu in gpus]
        timed = [gpu for gpu, card in zip(gpus, cards) if card["status"] == "measured"]
        # Timing the CPU would slow the jobs that it feeds. A low priority does not help across cgroups.
        if any(card["status"] == "busy" for card in cards):
            cpu: Timing | None = _untimed("busy", "timing it would slow the jobs on the GPUs")
        else:
            cpu = self._measure([], _ON_THE_CPU) if timed or not gpus else None
        idle = [gpu for gpu in timed if not self._why_busy(gpu)] if self.request["together"] else []
        timings: InterpreterTimings = {
            "interpreter": self.session.interpreter.path,
            "user": self.session.account.name,
            "data": "cifar-10" if self.request["data"] else "generated",
            "gpus": cards,
            "cpu": cpu,
            "together": {"gpus": len(idle), **self._watched(idle, ["training"])} if len(idle) > 1 else None,
            "keras": self._keras,
        }
        return cast(InterpreterTimings, {**timings, self.framework.name: self._version})

    def _card(self, gpu: GpuFacts) -> CardTiming:
        return {
            "address": gpu["address"],
            "pci_id": gpu["pci_id"],
            "name": gpu["name"],
            "vendor": gpu["vendor"],
            "memory_mb": gpu["memory_mb"],
            **self._alone(gpu),
        }

    def _alone(self, gpu: GpuFacts) -> Timing:
        if gpu["address"] not in self._offered(gpu["vendor"]):
            return self._unoffered(gpu["vendor"])
        reason = self._why_busy(gpu)
        if reason:
            return {**_untimed("busy", reason), "jobs": self._jobs([gpu])}
        sliced = gpu["vendor"] == "nvidia" and gpu["address"] in nvidia_mig.enabled(self.root)
        return {"mig": sliced, **self._watched([gpu], _MEASURES)}

    def _watched(self, gpus: list[GpuFacts], measures: list[MeasureName]) -> Timing:
        with Watch(self.root, gpus) as watch:
            outcome = self._measure(gpus, measures, watch.is_crowded)
        if watch.is_crowded():
            return {**_untimed("busy", "a job started meanwhile"), "jobs": self._jobs(gpus)}
        return {**outcome, "vitals": watch.summary()} if len(gpus) == 1 else outcome

    def _jobs(self, gpus: list[GpuFacts]) -> list[GpuJob]:
        return [job for card in vitals.read(self.root, gpus).values() for job in card["jobs"]]

    def _why_busy(self, gpu: GpuFacts) -> str | None:
        """Why the card is not timed now. Any job counts, since it would be slowed down and would spoil the figures."""
        address = gpu["address"] or ""
        now = vitals.read(self.root, [gpu]).get(address)
        if not (now and now["told"]):
            return "nvidia-smi does not say whether it has a job"
        if now["jobs"]:
            return "it has a job"
        if (now["utilization"] or 0) > _IDLE_PERCENT:
            return f"it is {now['utilization']}% in use"
        return next(iter(occupancy.busy(self.root, [address])), None)

    def _answer(self, vendor: Vendor) -> RuntimeAnswer:
        if vendor not in self._answers:
            probe = driver_probe if vendor == "nvidia" else kfd_probe
            kept = {name: value for name, value in self.session.variables.items() if re.match("CUDA|ROCR|LD_L", name)}
            self._answers[vendor] = sandbox.ask("A call to the driver", probe, self.session.account, kept)
        return self._answers[vendor]

    def _offered(self, vendor: Vendor) -> dict[str | None, str]:
        """By address, the value of the vendor's variable that selects each card, within the inherited value."""
        inherited = self.session.variables.get(VARIABLES[vendor])
        return {
            each["address"]: inherited.split(",")[each["ordinal"]] if inherited else str(each["ordinal"])
            for each in reversed(self._answer(vendor).get("devices", []))
        }

    def _unoffered(self, vendor: Vendor) -> Timing:
        answer, variable = self._answer(vendor), VARIABLES[vendor]
        if variable in self.session.variables and (
            "error" not in answer or answer.get("status") == _CUDA_ERROR_NO_DEVICE
        ):
            return _untimed("hidden", f"{variable} hides it")
        return _untimed("failed", ladder.driver_fault(answer) if "error" in answer else "the driver does not offer it")

    def _measure(self, gpus: list[GpuFacts], measures: list[MeasureName], until: Callable[[], bool] = never) -> Timing:
        variables = dict.fromkeys(VARIABLES.values(), "")
        for vendor in {gpu["vendor"] for gpu in gpus}:
            own = [self._offered(vendor)[gpu["address"]] for gpu in gpus if gpu["vendor"] == vendor]
            variables[VARIABLES[vendor]] = ",".join(own)
            if vendor == "amd":  # HIP numbers what the runtime has left, and obeys CUDA's variable too.
                left = ",".join(map(str, range(len(own))))
                variables.update(HIP_VISIBLE_DEVICES=left, CUDA_VISIBLE_DEVICES=left)
        seconds, data = self.request["seconds"], self.request["data"]
        asked: BenchmarkProbeRequest = {"gpus": len(gpus), "measures": measures, "seconds": seconds, "data": data}
        arguments = self.session.arguments(self.framework.benchmark_probe, asked)
        with progress.step(f"timing {listing(map(label, gpus)) or 'the CPU'}", sandbox.probe_step):
            done = self.session.python(arguments, _START_SECONDS + 20 * seconds, variables, until)
        results: dict[MeasureName, Spread] = {}
        step, error = "starting Python", None
        for event in sandbox.events(done):
            step, error = event.get("step", step), event.get("error")
            found = cast(_Found, event.get("found", {}))
            self._version, self._keras = found.get("version", self._version), found.get("keras", self._keras)
            results.update({name: _spread(found["rates"]) for name in measures if name == event.get("passed")})
        if len(results) == len(measures):
            return {"status": "measured", "results": results}
        reason = f"{step} failed: {error or f'Python {done.ending}. {tail(done.stderr, 2)}'}"
        return {"status": "failed", "reason": reason, "results": results}


def _spread(rates: list[float]) -> Spread:
    median, least, most = (float(f"{each:.4g}") for each in (statistics.median(rates), min(rates), max(rates)))
    return {"median": median, "min": least, "max": most}


def _untimed(status: TimingStatus, reason: str) -> Timing:
    return {"status": status, "reason": reason, "results": {}}
