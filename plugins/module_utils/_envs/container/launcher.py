"""A container environment's `python`, `jupyter-lab` and `run`: one program, which goes by its name."""

# A program of its own, with no AnsibleModule.
# pylint: disable=ansible-bad-function

from __future__ import annotations

import dataclasses
import os
import secrets
import shlex
import sys
from typing import TYPE_CHECKING

from ..._base.errors import StackError
from ..._base.process import Account
from ..._in_env import startup
from . import docker_run
from .docker_run import Container

if TYPE_CHECKING:
    from .inside import ContainerSettings

# Starts JupyterLab. Its options are arguments, which beat every configuration file, but are on no command line.
_LAB = """
import importlib.util, os, sys
if not importlib.util.find_spec("jupyterlab"):
    sys.exit("This environment has no JupyterLab. Add jupyterlab to its packages.")
from jupyterlab.labapp import main
tokens = ["--%s.token=%s" % (each, os.environ["JUPYTER_TOKEN"]) for each in ("ServerApp", "IdentityProvider")]
main(["--ip=127.0.0.1", "--no-browser", *tokens, *sys.argv[1:]])
"""
_RUN = 'PATH="$0:$PATH" && exec "$@"'


def main(settings: ContainerSettings) -> int:
    try:
        try:
            docker_run.runtimes()
        except StackError as error:
            instead = docker_run.apptainer(settings["image"], settings["accelerator"])
            raise StackError(f"{error}\nWithout Docker, this runs the same image: {instead}") from None
        _become_docker(settings, os.path.basename(sys.argv[0]), sys.argv[1:])
    except (StackError, OSError, ValueError) as error:
        print(f"gpulab.stack: {error}", file=sys.stderr)
    return docker_run.NOT_STARTED


def _become_docker(settings: ContainerSettings, name: str, arguments: list[str]) -> None:
    startup.take_back()  # The settings of another environment, from which a job has started us.
    account = dataclasses.replace(Account.current(), gid=os.getegid(), extra_groups=tuple(os.getgroups()))
    os.environ.setdefault("USER", account.name)
    folders = [os.environ.setdefault("HOME", os.path.expanduser("~")), "/tmp", os.environ.get("TMPDIR", "")]  # noqa: S108
    if arguments[:3] == ["-m", "ipykernel_launcher", "-f"]:
        folders += [os.path.dirname(each) for each in arguments[3:4]]
    terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
    options = ["--interactive", *terminal, *shlex.split(os.environ.get("GPULAB_DOCKER_OPTIONS", ""))]
    container = Container(**settings, account=account, cwd=os.getcwd(), folders=folders, options=options)
    if container.cwd != "/" and not docker_run.can_be_shared(container.cwd):
        print(
            f"gpulab.stack: {container.cwd} is not shared with the container, so files written there are lost.",
            file=sys.stderr,
            flush=True,
        )
    if name == "jupyter-lab":
        if not os.environ.get("JUPYTER_TOKEN"):
            os.environ["JUPYTER_TOKEN"] = secrets.token_hex(24)
            print(f"JupyterLab's token: {os.environ['JUPYTER_TOKEN']}", file=sys.stderr, flush=True)
        argv = [container.python, "-c", _LAB, *arguments]
    elif name == "run":
        argv = ["/bin/sh", "-c", _RUN, os.path.dirname(container.python), *(arguments or ["bash"])]
    else:
        argv = [container.python, *arguments]
    line = container.command(argv, docker_run.handed_on(os.environ))
    _remove_after_us(container)
    os.execv(line[0], line)  # noqa: S606


def _remove_after_us(container: Container) -> None:
    """Fork a process that removes the container when we end, so that a killed kernel does not keep its GPU."""
    ended, running = os.pipe()
    if os.fork():
        os.set_inheritable(running, True)
        return
    os.setsid()
    os.close(running)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.read(ended, 1)
    container.remove()
    os._exit(0)
