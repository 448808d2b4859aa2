"""Starts the program that runs a build, so that it outlives Ansible's connection, and stops it."""

from __future__ import annotations

import contextlib
import inspect
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from .._access import detached, indexes
from .._access.route import Route
from .._base import sandbox, stored
from .._base.errors import StackError
from .._base.file_lock import wait_for_lock
from .._base.process import Account, run, switch_to
from .._contracts.tensorflow_build import RunnerSpec, WheelTraits
from .._envs.container import added_images
from .._envs.layout import Layout
from .._in_env import tensorflow_build_runner
from .workspace import AttemptRecord, Workspace

_NETWORK = ("http_proxy", "https_proxy", "no_proxy", "all_proxy")
_STOP_SECONDS = 60


def start(workspace: Workspace, spec: RunnerSpec, traits: WheelTraits, user: Account, tools: Path) -> None:
    """Start the runner, which inherits the workspace's lock. `tools` is the prefix of its conda environment."""
    with workspace.lock_file.open("wb") as lock:
        wait_for_lock(lock.fileno())
        workspace.work.mkdir(exist_ok=True)
        if workspace.last_attempt.get("uid", user.uid) != user.uid:
            raise StackError(
                f"{workspace.work} belongs to another user. Set tensorflow_build_user to that user, or delete "
                f"{workspace.folder}."
            )
        if os.geteuid() == 0:
            os.chown(workspace.work, user.uid, user.gid)
        runner, spec_file = workspace.folder / "runner.py", workspace.folder / "attempt.json"
        stored.write_text(runner, inspect.getsource(tensorflow_build_runner))
        stored.save(spec_file, spec)
        argv = [str(tools / "bin" / "python"), "-I", str(runner), str(spec_file)]
        network = {name: value for name, value in indexes.inherited().items() if name.lower() in _NETWORK}
        route = Route.of(indexes.inherited())
        if route.has_credentials:
            network = detached.start(route, lambda: workspace.is_running)
        env = {**sandbox.clean_environment(user, workspace.work), **network}
        container = f"gpulab-build-{workspace.folder.name}" if spec["image"] else None
        if container:
            _remove_container(container)
            added_images.note_if_lacking(Layout(workspace.folder.parents[1]), spec["image"])
            argv = [
                *_docker_run(workspace, container, user, tools, list(network)),
                *(["--network=host"] if route.has_credentials else []),  # To reach the gateway.
                f"--entrypoint={argv[0]}",
                spec["image"],
                *argv[1:],
            ]
            env = {**os.environ, **network}

        def drop_privileges() -> None:
            if os.geteuid() == 0 and not container:
                switch_to(user, os.getgrouplist(user.name, user.gid))

        if workspace.log_file.exists():
            workspace.log_file.replace(workspace.folder / "previous.log")
        record = AttemptRecord(traits=traits, uid=user.uid, container=container)
        workspace.save(record)
        with workspace.log_file.open("ab") as log:
            child = subprocess.Popen(  # pylint: disable=ansible-bad-function,subprocess-popen-preexec-fn
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=env,
                cwd=workspace.folder,
                start_new_session=True,
                preexec_fn=drop_privileges,  # noqa: PLW1509
                pass_fds=[lock.fileno()],
            )
        workspace.save({**record, "pid": child.pid})


def stop(workspace: Workspace) -> None:
    record = workspace.last_attempt
    if container := record.get("container"):
        _remove_container(container)
    # While the lock is held the process group is alive, so its number is nobody else's.
    for sent in (signal.SIGTERM, signal.SIGKILL):
        deadline = time.monotonic() + _STOP_SECONDS
        if workspace.is_running and "pid" in record:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(record["pid"], sent)
        while workspace.is_running and time.monotonic() < deadline:
            time.sleep(0.2)
    if workspace.is_running:
        raise StackError(f"The build in {workspace.folder} does not stop. End its processes, and run again.")


def _docker_run(workspace: Workspace, name: str, user: Account, tools: Path, variables: list[str]) -> list[str]:
    """The start of the command that runs the build in a container, where every path is the same as on the host.

    It names the variables without their values, because a proxy's address may hold a password.
    """
    mounts = [
        f"{tools}:{tools}:ro,z",
        f"{workspace.folder}:{workspace.folder}:ro,z",
        f"{workspace.work}:{workspace.work}:z",
    ]
    return [
        *(_docker(), "run", "--rm", "--init", f"--name={name}", f"--user={user.uid}:{user.gid}"),
        *("--security-opt=no-new-privileges", f"--workdir={workspace.work}", f"--env=USER={user.name}"),
        *(f"--env={each}" for each in variables),
        *(f"--volume={each}" for each in mounts),
    ]


def _remove_container(name: str) -> None:
    """A container goes on running after its `docker run` was killed."""
    run([_docker(), "rm", "--force", name], timeout=300)


def _docker() -> str:
    return shutil.which("docker") or "docker"
