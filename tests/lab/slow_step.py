"""An action and a module on our base classes, whose step lasts until the test lets it end."""

PASSWORD = "the-mirrors-password"
_ACTION = """
from ansible_collections.gpulab.stack.plugins.plugin_utils._actions.stack_action import StackAction

class ActionModule(StackAction):
    def perform(self, arguments):
        return self.on_host("slow_step_on_host", **arguments)
"""
_MODULE = """#!/usr/bin/python
import os, time
from ansible.module_utils.basic import AnsibleModule
from ansible_collections.gpulab.stack.plugins.module_utils._base import progress
from ansible_collections.gpulab.stack.plugins.module_utils._base.ansible_module import finish

module = AnsibleModule(argument_spec={"until": {}, "password": {"no_log": True}})

def work():
    text = "fetching with " + module.params["password"] + " \\x1b]0;title\\x07"
    with progress.step(text, lambda: progress.Amount(30 * 10**6, 120 * 10**6)):
        deadline = time.monotonic() + 300
        while not os.path.exists(module.params["until"]) and time.monotonic() < deadline:
            time.sleep(0.05)
    return {"msg": "ended as user %d" % os.getuid()}

finish(module, work)
"""
TEXT = r"fetching with **** \x1b]0;title\x07"
FIGURES = "30 MB of 120 MB"


def tasks(folder, until):
    """Put the plugins beside a playbook in the folder. The step ends when the host has the file `until`."""
    for path, text in {"action_plugins/slow_step.py": _ACTION, "library/slow_step_on_host.py": _MODULE}.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text)
    step = {"name": "Take long", "slow_step": {"until": str(until), "password": PASSWORD}, "register": "slow"}
    return [step, {"ansible.builtin.debug": {"var": "slow.msg"}}]


def followed(process, release):
    """The output of a run, whose step is released as soon as the run has told of it."""
    lines = []
    for line in process.stdout:
        lines.append(line)
        if FIGURES in line or "Take long (" in line:  # A long silence gets the task's name, if the step is not heard.
            release()
    assert process.wait() == 0, "".join(lines)
    return "".join(lines)
