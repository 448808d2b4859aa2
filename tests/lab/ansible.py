"""Running Ansible as a user would, and reading what it printed."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tools import bootstrap


@dataclass
class Run:
    status: int
    output: str

    @property
    def changed(self):
        return sum(int(number) for number in re.findall(r" changed=(\d+)", self.output))

    @property
    def report(self):
        return self.output.partition("TASK [Report]")[2].partition("\nTASK [")[0]

    def times_begun(self, step):
        """A step that lasts is repeated with its duration, and those lines do not count."""
        return sum(step in line and not re.search(r"\([\d:]+\)$", line) for line in self.output.splitlines())

    def succeeded(self):
        assert self.status == 0, self.output
        # ansible-core 2.16.20 warns about the task that it adds itself to validate a role's arguments.
        # Our playbooks turn that task off; a play's `roles:` cannot.
        assert not re.search("DEPRECATION WARNING.: (?!Using a mapping for `action`)", self.output), self.output
        return self

    def failed_with(self, *phrases):
        assert self.status != 0, self.output
        assert "Traceback (most recent call last)" not in self.output, self.output
        return self.says(*phrases)

    def says(self, *phrases):
        flat = " ".join(self.output.split())
        for phrase in phrases:
            assert phrase in flat, self.output
        return self


def start(*arguments, controller=None, env=None):
    variables = {
        **bootstrap.ansible_variables(controller or Path(sys.prefix)),
        "ANSIBLE_CALLBACK_RESULT_FORMAT": "yaml",
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_NOCOLOR": "true",
        "ANSIBLE_FORCE_COLOR": "false",  # Molecule turns it on.
        **(env or {}),
    }
    command = ["ansible-playbook", *map(str, arguments)]
    return subprocess.Popen(
        command, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def finish(process):
    output = process.communicate()[0]
    return Run(process.returncode, output)


def playbook(name, host, *options, controller=None, env=None, **variables):
    arguments = [f"gpulab.stack.{name}", "-i", host.inventory, "-e", json.dumps(variables), *options]
    return finish(start(*arguments, controller=controller, env=env))


def start_tasks(host, tasks, *options, **keywords):
    play = host.folder / f"play-{os.urandom(4).hex()}.yml"
    play.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}]))
    return start(play, "-i", host.inventory, *options)


def tasks(host, steps, *options, **keywords):
    return finish(start_tasks(host, steps, *options, **keywords))
