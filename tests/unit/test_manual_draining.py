"""The manual's tasks for draining a Slurm node, run by Ansible."""

import json
import os
import subprocess
import sys

import yaml

from tests.manual import pages

# A stand-in for Slurm's two commands. As in its node_mgr.c, only a node that is drained or down can be resumed.
SLURM = """
import json, pathlib, sys
program = pathlib.Path(sys.argv[0])
words = dict(word.partition("=")[::2] for word in sys.argv[1:])
file = program.with_name(words.get("NodeName") or words["--nodes"])
reason = json.loads(file.read_text())
if program.name == "sinfo":
    print(reason or "none")
elif words["State"] == "RESUME" and not reason:
    sys.exit("slurm_update error: Invalid node state specified")
else:
    file.write_text(json.dumps(words.get("Reason")))
"""


def test_they_can_run_twice_and_leave_someone_elses_drain_alone(tmp_path):
    for name in ("sinfo", "scontrol"):
        (tmp_path / name).write_text(f"#!{sys.executable}{SLURM}")
        (tmp_path / name).chmod(0o755)
    examples = (each.text for each in pages.examples(pages.ROOT / "docs/shared-servers.md"))
    drain, resume = (yaml.safe_load(each) for each in examples if "scontrol" in each)

    def reasons_after(tasks):
        (tmp_path / "play.yml").write_text(
            json.dumps([{"hosts": "sound,faulty", "gather_facts": False, "tasks": tasks}])
        )
        command = ["ansible-playbook", "-i", "sound,faulty,head", "-c", "local", "play.yml"]
        command.append(f"--extra-vars=ansible_python_interpreter={sys.executable}")
        env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        subprocess.run(command, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return [json.loads((tmp_path / node).read_text()) for node in ("sound", "faulty")]

    (tmp_path / "sound").write_text("null")
    (tmp_path / "faulty").write_text('"bad memory"')
    assert reasons_after(drain * 2) == ["gpu-driver", "bad memory"]
    assert reasons_after(resume * 2) == [None, "bad memory"]
