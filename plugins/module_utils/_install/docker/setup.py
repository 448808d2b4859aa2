"""Giving Docker the host's GPUs, and taking them away again."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field

from ..._base.commands import exists
from ..._base.errors import StackError
from ..._base.sysroot import Sysroot
from ..._base.text import listing
from ..._contracts.changes import SystemEffects
from ..._contracts.system_calls import DockerSettings
from ..._contracts.system_requests import DockerRequest
from ..._contracts.system_results import DockerResult
from ..._detect import activity
from ..._envs.container import docker_run
from ..._packages.installer import PackageInstaller, scratch
from ..._packages.model import Order, Package
from ..._system import services
from ..driver import nvidia_driver, nvidia_packages
from . import daemon_json
from .daemon import Daemon

_TOOLKIT = "nvidia-container-toolkit"
_CLIENT = "docker-cli"  # Only some systems, such as Debian 13, have it as a package of its own.
_DOCKER = {"apt": ("docker.io", _CLIENT), "dnf": ("docker",)}  # Of the systems with dnf, only Amazon Linux has it.
_CONSENT = "gpu_containers_restart: true"


@dataclass
class DockerSetup:
    installer: PackageInstaller
    request: DockerRequest
    settings: DockerSettings
    act: bool
    steps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    effects: SystemEffects = field(default_factory=SystemEffects)
    adds_toolkit: bool = False

    def perform(self) -> DockerResult:
        options = []
        if self.request["state"] == "absent":
            self._remove()
        else:
            self._install()
            options = docker_run.for_every_gpu(nvidia=self.request["nvidia"], amd=self.request["amd"])
        result = DockerResult(changed=bool(self.steps), steps=self.steps, notes=self.warnings, run_options=options)
        return {**result, **self.effects}

    def _install(self) -> None:
        runtimes, for_nvidia = (
            self._runtimes(),
            self.request["nvidia"],
        )  # Asking starts a daemon that has a socket unit.
        daemon = Daemon.found(Sysroot())
        # Docker Desktop's daemon is outside the distribution, and has the runtime.
        configures = for_nvidia and "nvidia" not in runtimes
        if configures and "--add-runtime" in daemon.arguments:
            raise StackError(
                f"dockerd has the option --add-runtime, whose runtimes a reload would lose. Move it to {daemon.file}."
            )
        merged = daemon_json.with_runtime(daemon.read(), str(daemon.file)) if configures else b""
        named = daemon_json.runtime_program(daemon.read(), str(daemon.file)) if for_nvidia else ""
        wanted = configures or bool(named and not exists(named))  # An entry outlives a toolkit that was purged.
        self._install_packages(daemon, toolkit=wanted and not exists("nvidia-container-runtime"))
        if self.act and not self.request["has_docker"]:
            self._start(anew=False)
            daemon = Daemon.found(Sysroot())
        if configures and (daemon.pid or merged != daemon.read()):
            self.steps.append(f"add the runtime nvidia to {daemon.file}")
            if self.act:
                self.installer.ledger.note(
                    runtime=self.installer.ledger.notes.get("runtime") or merged != daemon.read()
                )
                daemon.configure(merged, with_nvidia=True)
        self._restart_if_due(daemon)
        if self.act and not self._runtimes():
            self.warnings.append("Docker is not running. Start it with `systemctl start docker`.")

    def _remove(self) -> None:
        """Remove NVIDIA's runtime and toolkit. Docker stays, since it holds other people's images and volumes."""
        own, daemon = self.installer.ledger, Daemon.found(Sysroot())
        going = [name for name in own.packages if "nvidia" in name]
        if not (going or own.notes):
            return
        before = daemon.read()
        without = daemon_json.without_runtime(before, str(daemon.file)) if going or own.notes.get("runtime") else before
        after = without if own.notes.get("runtime") else before
        self._require_no_gpu_container()
        self.steps.append("remove Docker's support for NVIDIA's GPUs")
        if self.act:
            if after != before:
                daemon.configure(after, with_nvidia=False)
            own.packages = going
            with scratch("offline") as folder:
                view = self.installer.manager.offline(folder)
                self.installer.remove(view, self.installer.removal(view, lambda __: True))
            own.note(runtime=False, predates=None)

    def _runtimes(self) -> list[str]:
        with contextlib.suppress(StackError):
            return docker_run.runtimes()
        return []

    def _install_packages(self, daemon: Daemon, *, toolkit: bool) -> None:
        installer, docker = self.installer, not self.request["has_docker"]
        if not (toolkit or docker):
            return
        if self.request["unsupported"]:
            raise StackError(
                f"{self.request['unsupported']} Install Docker and {_TOOLKIT} by their makers' instructions."
            )
        planned = self.request["repository"]
        repositories = [installer.repository(planned)] if toolkit and planned else []
        wanted = [*(_DOCKER[self.request["manager"]] if docker else ()), *([_TOOLKIT] if toolkit else ())]
        with installer.view(repositories) as view:
            offered = {each.name for each in view.offers(wanted)}
            for name in sorted(set(wanted) - offered - {_CLIENT}):
                raise StackError(f"This host's repositories have no {name}. Install it by its maker's instructions.")
            order = Order([*map(Package, sorted(offered))])
            transaction = view.rehearse(order)
            nvidia_packages.require_driver_untouched(transaction, sorted(offered))
            installer.vet(transaction, order)
            installer.provide(view, transaction.added)
            self._require_no_gpu_container()
            self.steps += ["install Docker"] if docker else []
            self.steps += ["install NVIDIA's Container Toolkit"] if toolkit else []
            self.adds_toolkit = toolkit
            if self.act:
                view.download(order)
                installer.enable(view, repositories)
                installer.ledger.note(predates=_identity(daemon) if toolkit else None)
                installer.install(view, order, transaction)

    def _restart_if_due(self, daemon: Daemon) -> None:
        """Restart a daemon that is older than the toolkit. It looks for the hook that `--gpus` needs only at start."""
        will_predate = self.adds_toolkit and not self.act
        if not daemon.pid or not (will_predate or self.installer.ledger.notes.get("predates") == _identity(daemon)):
            return
        running = daemon.containers()
        if (running and not self.settings["restart"]) or not services.available():
            stops = f" That would stop {listing(running[:5])}: run again later, or with {_CONSENT}." if running else ""
            self.warnings.append(
                f"`docker run --runtime=nvidia` works; `--gpus` will once Docker has restarted.{stops}"
            )
            return
        self.steps.append("restart Docker")
        if self.act:
            self._start(anew=True)
            self.installer.ledger.note(predates=None)
        else:
            self.effects["disruptions"] = ["docker-restart"]
            self.effects["busy"] = f"Docker runs {listing(running[:5])}." if running else ""

    def _start(self, *, anew: bool) -> None:
        log = services.start("docker.service", anew=anew)
        if log:
            raise StackError(f"Docker does not start.\n{log}")

    def _require_no_gpu_container(self) -> None:
        """Refuse while a container uses a GPU. Packages reload systemd, which would take the GPU away from it."""
        users = [] if self.settings["restart"] else activity.containers(Sysroot(), nvidia_driver.SIGNS)
        if users:
            raise StackError(
                f"This change may cut containers off from their GPUs, and {listing(users)}. Run again later, or with "
                f"{_CONSENT}."
            )


def _identity(daemon: Daemon) -> str | None:
    """What tells this daemon from a later one: its process id, which may be reused, and the time of its start."""
    started = Sysroot().text(f"/proc/{daemon.pid}/stat").rpartition(")")[2].split()[19:20]
    return f"{daemon.pid} {started[0]}" if started else None
