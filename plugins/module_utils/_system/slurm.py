"""This host as a node of a Slurm cluster: finding its names, reading its state, and draining and resuming it.

Slurm keeps one reason for a node that is out of service, and whoever drains the node replaces it. So a drain is ours
for exactly as long as the reason is.
"""

from __future__ import annotations

import os
import re
import socket
from dataclasses import dataclass
from pathlib import Path
from typing import Sequence

from .._base import commands
from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .ledger_notes import SlurmContact, SlurmNote

_SECONDS = 30
_LOG_BYTES = 2**24
_DAEMONS = ("slurmd", "slurmd-wlm")  # Debian gives the file the second name.
_INHERITED = ("SLURM_CONF", "SLURM_CONF_SERVER", "LD_LIBRARY_PATH")
_OPTION = re.compile(r"-[bcCDGhMsvVZ]*([Nf])(.*)")  # slurmd's switches, and then its node's name or its slurm.conf.
# What Slurm adds to the reason of a node that reboots, from 22.05 on. Other additions say that something is wrong.
_REBOOT_REMARKS = re.compile(r"( : (Not responding|reboot issued))+$")
_JOB = r"(?:\[job \d+\]|Job \d+|(?:JobId|SLUID)=\S+(?: SLUID=\S+)?)"  # The last form is that of 25.11 and later.
_JOBS_OWN_FAULTS = "Message send|Invalid user id|Invalid accounting|Spank plugin failure|Job[ /](?:step|credential)"
# The reasons for which Slurm drains a node unless it is draining already, and what the node logs for each.
_FAILURES = {
    "Epilog error": rf" error: {_JOB} epilog failed status=",
    "Prolog error": rf" error: {_JOB} prolog failed status=",
    "Duplicate jobid": rf" error: {_JOB} already running, do not launch second copy",
    "batch job complete failure": rf"\.batch[ \w]*\] error: job_manager: exiting abnormally: (?!{_JOBS_OWN_FAULTS})",
}
_ANY_FAILURE = re.compile("|".join(_FAILURES.values()))
_HAS_JOBS = {"ALLOCATED", "MIXED", "COMPLETING"}
_OUT_OF_SERVICE = {"DOWN", "DRAIN", "FAIL", "FUTURE"}
_GOES_DOWN_WHEN_IDLE = {"REBOOT", "REBOOT_REQUESTED", "POWER_DOWN"}
# Someone has ordered one of these, and resuming the node would cancel it.
_ORDERS = {"FAIL", "FUTURE", "REBOOT_ISSUED", "POWERING_DOWN", *_GOES_DOWN_WHEN_IDLE}


@dataclass(frozen=True)
class SlurmNode:
    """What the controller says of one node."""

    name: str
    state: tuple[str, ...]  # Such as IDLE and DRAIN.
    reason: str

    @classmethod
    def parse(cls, name: str, shown: str) -> SlurmNode:
        """Read the output of `scontrol show node`."""
        state = re.search(r"^ +State=(\S+)", shown, re.MULTILINE)
        if not state:
            raise StackError(f"scontrol shows no state for the node {name}: {' '.join(shown.split())}")
        reason = re.search(r"^   Reason=(.*?)(?: \[[^\[\]]*@[^\[\]]*\])?$((?:\n {10}.*)*)", shown, re.MULTILINE)
        text = " ".join("".join(reason.groups()).split()) if reason else ""
        return cls(name, tuple(re.findall(r"[A-Z_]+", state[1])), text)

    @property
    def has_jobs(self) -> bool:
        return not _HAS_JOBS.isdisjoint(self.state)

    @property
    def goes_down_when_idle(self) -> bool:
        return not _GOES_DOWN_WHEN_IDLE.isdisjoint(self.state)

    @property
    def in_service(self) -> bool:
        return _OUT_OF_SERVICE.isdisjoint(self.state)

    def is_drained_for(self, reason: str) -> bool:
        """Whether the node is drained for a reason that matches this pattern, and for nothing else.

        It may be DOWN as well: Slurm marks a node so after a reboot or a silence, and keeps the reason.
        """
        matches = re.fullmatch(reason, _REBOOT_REMARKS.sub("", self.reason))
        return bool(matches) and "DRAIN" in self.state and _ORDERS.isdisjoint(self.state)

    def __str__(self) -> str:
        return f"the Slurm node {self.name} is {'+'.join(self.state)}" + (f" ({self.reason})" if self.reason else "")


@dataclass(frozen=True)
class Slurm:
    contact: SlurmContact
    seconds: float = _SECONDS  # For each call.

    @classmethod
    def of_this_host(cls, root: Sysroot, name: str | None = None, seconds: float = _SECONDS) -> Slurm | None:
        """None if the host is no node: no slurmd runs, and no slurm.conf names it. `name` spares the search."""
        contact = _contact_of_slurmd(root)
        slurm = cls(contact or {"scontrol": "scontrol", "variables": {}, "nodes": []}, seconds)
        try:
            names = [name] if name else slurm.contact["nodes"] or slurm._scontrol("show", "aliases").split()
        except StackError:
            if contact:
                raise
            return None
        if contact and not names:
            names = slurm._dynamic_names()
        return cls({**slurm.contact, "nodes": names}, seconds) if names else None

    def nodes(self) -> list[SlurmNode]:
        """Most hosts are one node, but a host may run a slurmd for each of several."""
        return [SlurmNode.parse(name, self._scontrol("show", "node", name)) for name in self.contact["nodes"]]

    def drain(self, node: SlurmNode, reason: str) -> None:
        self._scontrol("update", f"NodeName={node.name}", "State=DRAIN", f"Reason={reason}")

    def noted(self, note: SlurmNote | None, nodes: Sequence[SlurmNode]) -> SlurmNote:
        """The note with the failures that the log shows now, for nodes that we have drained or are about to drain."""
        note = note or {"contact": self.contact, "failures": {}, "failures_since": {}, "in_site": False}
        before, since = dict(note["failures"]), dict(note["failures_since"])
        for node in nodes:
            last = self.last_failure(node)
            if node.in_service:
                before[node.name], since[node.name] = last, ""
            elif last not in ("", before.get(node.name)):
                since[node.name] = last
        return {**note, "contact": self.contact, "failures": before, "failures_since": since}

    def end_drain(self, node: SlurmNode, note: SlurmNote | None) -> str:
        """Resume a node that we drained.

        If a Prolog, an Epilog or a job's start has failed since, hand the drain over instead, and return slurmd's line
        about it. Slurm drains a node for such a failure, but keeps no trace of it if the node is draining already.
        """
        failure = self.noted(note, [node])["failures_since"].get(node.name, "")
        if failure:
            self.drain(node, next(reason for reason, logged in _FAILURES.items() if re.search(logged, failure)))
        else:
            self.resume(node)
        return failure

    def resume(self, node: SlurmNode) -> None:
        if "INVALID_REG" in node.state:
            raise StackError(
                f"Slurm cannot resume {node.name}, because slurmd reported fewer resources than slurm.conf lists for "
                "it. That happens if slurmd starts before the GPUs are ready. Restart slurmd."
            )
        # Slurm 24.11 without accounting keeps the last reason, under which its own next drain would pass for ours.
        self._scontrol("update", f"NodeName={node.name}", "State=RESUME", "Reason=in service when gpulab.stack left it")

    def last_failure(self, node: SlurmNode) -> str:
        """The last line of slurmd's log with a failure for which Slurm drains a node, if there is one."""
        setting = re.search(r"^SlurmdLogFile += (/.*)$", self._scontrol("show", "config"), re.MULTILINE)
        if setting:
            text = _end_of(Path(setting[1].replace("%n", node.name).replace("%h", _host_name())))
        else:
            options = ("--quiet", "-tslurmd", "-tslurmstepd", "--output=short-unix", "--lines=100000")
            text = commands.attempt("journalctl", *options, timeout=self.seconds).stdout
        errors = (line for line in reversed(text.splitlines()) if " error: " in line)
        return next(filter(_ANY_FAILURE.search, errors), "")

    def _dynamic_names(self) -> list[str]:
        """The names of a node that slurm.conf does not list, and that the controller knows by its host."""
        shown = self._scontrol("--oneliner", "show", "nodes")
        pairs = re.findall(r"^NodeName=(\S+) .*? NodeHostName=([^\s.]+)", shown, re.MULTILINE)
        names = [name for name, host in pairs if host == _host_name()]
        if not names:
            raise StackError(f"slurmd runs, but Slurm has no node on the host {_host_name()}. Start slurmd with -N.")
        return names

    def _scontrol(self, *arguments: str) -> str:
        # Only slurmd's own variables go along. Ours might lead to another cluster.
        variables = [f"{name}={value}" for name, value in self.contact["variables"].items()]
        unset = [f"--unset={name}" for name in os.environ if name.startswith(("SLURM_", "SCONTROL_"))]
        done = commands.attempt("env", *unset, *variables, self.contact["scontrol"], *arguments, timeout=self.seconds)
        if not done.ok:
            said = " ".join(done.output.split()).rstrip(".")
            raise StackError(f"`scontrol {' '.join(arguments)}` {done.ending}" + (f": {said}." if said else "."))
        return done.stdout


def _contact_of_slurmd(root: Sysroot) -> SlurmContact | None:
    """How the running slurmd reaches its cluster. `nodes` is empty unless its command line names the node."""
    found: SlurmContact | None = None
    for pid in filter(str.isdigit, root.names("/proc")):
        program = _slurmd_program(root, pid)
        if not program:
            continue
        options = _options(root.raw(f"/proc/{pid}/cmdline").decode(errors="replace").split("\0"))
        pairs = (each.partition("=") for each in root.text(f"/proc/{pid}/environ").split("\0"))
        variables = {name: value for name, __, value in pairs if name in _INHERITED}
        if options.get("f"):
            variables["SLURM_CONF"] = options["f"]
        beside = program.parent.parent / "bin" / "scontrol"
        names = {*(found["nodes"] if found else ()), options.get("N", "")} - {""}
        scontrol = str(beside) if root.exists(str(beside)) else "scontrol"
        found = {"scontrol": scontrol, "variables": variables, "nodes": sorted(names)}
    return found


def _slurmd_program(root: Sysroot, pid: str) -> Path | None:
    """The file of this process if it is the host's own slurmd, and not a user's or a container's."""
    try:
        program = Path(re.sub(r" \(deleted\)$", "", os.readlink(root.path(f"/proc/{pid}/exe"))))
    except OSError:
        return None
    if program.name not in _DAEMONS or root.link_name(f"/proc/{pid}/ns/pid") != root.link_name("/proc/1/ns/pid"):
        return None
    return program if set(root.fields(f"/proc/{pid}/status", ":").get("Uid", "").split()) == {"0"} else None


def _options(words: Sequence[str]) -> dict[str, str]:
    matches = ((_OPTION.fullmatch(word), following) for word, following in zip(words, [*words[1:], ""]))
    return {match[1]: match[2] or following for match, following in matches if match}


def _host_name() -> str:
    return socket.gethostname().partition(".")[0]


def _end_of(log: Path) -> str:
    try:
        with log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - _LOG_BYTES))
            return file.read().decode(errors="replace")
    except OSError:
        return ""
