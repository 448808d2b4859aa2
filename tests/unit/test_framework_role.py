"""A framework's role from end to end, on generations that are made up in a folder of the test's own.

They have no Python worth the name, so the verification stops below the rungs that need one.
"""

import json
import sys
import time

import pytest

from plugins.module_utils._base import stored
from plugins.module_utils._base.process import Account
from plugins.module_utils._envs import generation, history, inventory
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from tests.lab import collection
from tests.unit.planning import plan


class Lab:
    def __init__(self, folder):
        self.folder, self.layout = folder, Layout(folder / "root")

    def built(self, planned, number):
        target = Generation(self.layout, planned["name"], number)
        target.workspace.mkdir(parents=True)
        target.python.parent.mkdir(parents=True)
        target.python.symlink_to("/bin/true")
        inventory.take(target)
        target.finish(Recipe(**planned["internal"]["recipe"]), {"conda": [], "pip": []}, time.time())
        return target

    def in_use(self, name):
        current = generation.current(self.layout, name)
        return current and current.number

    def run(self, *steps, **settings):
        """Each step is a task file of the role, with the plan for it. Return the run, and each step's result."""
        tasks = [{"gpulab.stack.gpu_facts": {"root": str(self.layout.root)}}]
        for number, (entry, planned) in enumerate(steps):
            name = "gpu_host" if entry == "apply" else "tensorflow"
            role = {"name": f"gpulab.stack.{name}", "tasks_from": entry, "rolespec_validate": False}
            keep = {"content": "{{ tensorflow_result | to_json }}", "dest": f"{self.folder}/{number}.json"}
            block = {"block": [{"import_role": role}], "always": [{"copy": keep}]}
            tasks += [{"set_fact": {"gpu_host_result": {"plan": planned}}}, block]
        variables = {
            "ansible_python_interpreter": sys.executable,
            "conda_env_root": str(self.layout.root),
            "tensorflow_verify": "driver",
            "tensorflow_verify_user": Account.current().name,
            **settings,
        }
        play = {"hosts": "all", "gather_facts": False, "vars": variables, "tasks": tasks}
        (self.folder / "play.yml").write_text(json.dumps([play]))
        run = collection.call("ansible-playbook", "-c", "local", "-i", "here,", "--diff", "play.yml", cwd=self.folder)
        return run, [json.loads(each.read_text()) for each in sorted(self.folder.glob("?.json"))]


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def test_an_environment_is_verified_switched_to_rolled_back_and_removed(lab):
    old, new = plan(version="2.18"), plan(version="2.19")
    lab.built(old["environments"][0], 1)
    lab.built(new["environments"][0], 2)
    gone = {**new, "environments": [], "absent": ["tensorflow"]}
    steps = [("apply", old), ("apply", new), ("apply", new), ("rollback", new), ("verify", new), ("apply", gone)]
    run, (first, second, again, back, verified, removed) = lab.run(*steps)
    assert "WARNING" not in run.succeeded().output
    assert [each["changed"] for each in (first, second, again, back, removed)] == [True, True, False, True, True]
    assert [each["checks"][0]["generation"] for each in (first, second, again, back, verified)] == [1, 2, 2, 1, 1]
    assert (len(again["upkeep"]), again["checks"][0]["repeated"]) == (1, False)
    assert run.output.count("\n-pip: tensorflow-cpu==2.18") == 2  # In the diffs of the second step and of the last.
    assert lab.in_use("tensorflow") is None


def test_one_environments_failure_is_named_and_switches_none(lab):
    planned = plan(options={"environments": [{"name": "taken"}, {"name": "sound"}]})
    lab.built(planned["environments"][1], 1)
    lab.layout.link("taken").mkdir(parents=True)
    run, (result,) = lab.run(("apply", planned))
    run.failed_with("taken was not made by gpulab.stack")
    assert ([each["name"] for each in result["upkeep"]], lab.in_use("sound")) == (["sound"], None)


def test_pruning_on_removal_keeps_as_many_of_other_hosts_generations_as_asked(lab):
    shared = lab.folder / "shared"
    shared.mkdir(mode=0o755)
    lab.layout = Layout.at(str(lab.layout.root), str(shared))
    planned = plan()
    with lab.layout.changing():
        built = [lab.built(planned["environments"][0], number) for number in range(1, 5)]
    stored.save(lab.layout.store / "history/tensorflow/another-host.json", vars(history.History([4, 3, 2, 1])))
    gone = {**planned, "environments": [], "absent": ["tensorflow"]}
    lab.run(("apply", gone), conda_env_prune=True, conda_env_keep=3)[0].succeeded()
    assert [each.prefix.exists() for each in built] == [False, True, True, True]
