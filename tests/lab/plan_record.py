"""What the planner answers over the matrix in plan_matrix.py, as the lines of tests/recorded/plans.txt.

After a deliberate change of the planner or the catalog, rewrite that file and read its diff:

    python3 tools/check.py plans

A line has a digest for each part of the answer. `plans CASE` prints that case's whole answer, to compare with another
checkout's. A change in the part `builds` or `essentials` makes users build a wheel or an environment again.
"""

import hashlib
import json
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.lab import gpu_binaries, plan_answers, plan_matrix, source_tree

FILE = Path(__file__).parents[1] / "recorded" / "plans.txt"


def answers(cases):
    with tempfile.TemporaryDirectory() as name, mock.patch.dict(os.environ, XDG_CACHE_HOME=name):
        folder = Path(name)
        for file, text in plan_matrix.FILES.items():
            (folder / file).write_text(text)
        source_tree.wheel(folder, plan_matrix.CPU_WHEEL, is_cuda_build=False)
        kernels = gpu_binaries.tensorflow_files(["sm_52", "sm_70", "compute_70/8.3"])
        gpu_binaries.wheel(folder / plan_matrix.CUDA_WHEEL, kernels)
        found = {key: plan_answers.answer(case, folder) for key, case in cases.items()}
    return json.loads(json.dumps(found).replace(name, "/project"))


def lines():
    cases = plan_matrix.cases()
    return [
        f"{name} | {_asked(cases[name])} | {_outcome(answer)} | {_digests(answer)}"
        for name, answer in answers(cases).items()
    ]


def _asked(case):
    cards = [each if isinstance(each, str) else each["name"] for each in case.facts["gpus"]]
    return f"{case.role or 'stack_plan'} on {'+'.join(cards) or 'no GPU'}"


def _outcome(answer):
    if "error" in answer:
        return "error"
    if "refusal" in answer:
        return f"refused: {answer['refusal']['code']}, {len(answer['refusal']['alternatives'])} offered"
    plan = answer["plan"]
    driver, rocm = plan["nvidia_driver"], plan["rocm"]
    parts = [f"{driver['action']} {driver['branch']}"] if driver else []
    parts += [f"{rocm['action']} ROCm {rocm['version']}"] if rocm else []
    parts += [each["image"] or _release(each) for each in plan["environments"]]
    return ", ".join([*parts, *(each["code"] for each in plan["warnings"])]) or "nothing"


def _release(planned):
    if "tensorflow" in planned:
        return f"{planned['tensorflow']} {planned['accelerator']}"
    return f"{planned['framework']} {planned['version']} {planned['accelerator']}"


def _digests(answer):
    texts = {part: json.dumps(value, sort_keys=True) for part, value in answer.items() if value}
    return " ".join(f"{part}={hashlib.sha256(text.encode()).hexdigest()[:6]}" for part, text in texts.items())


if __name__ == "__main__":
    if sys.argv[1:]:
        chosen = {name: plan_matrix.cases()[name] for name in sys.argv[1:]}
        print(json.dumps(answers(chosen), indent=1, sort_keys=True))
    else:
        FILE.write_text("\n".join([*lines(), ""]))
