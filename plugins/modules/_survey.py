#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _survey
short_description: Private. Finds which environments are built and verified already, and can detect the host too
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(site) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes only its own records and start-up hooks.
options:
  question: {description: "The planned environments. Without it, the host is detected.", type: dict}
  root: {description: The root to detect., type: str}
  shared_root: {description: Its shared folder., type: str}
  run: {description: "The run's id and time, by which a rollback knows one change.", type: dict, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base import temporary
from ..module_utils._base.ansible_module import finish
from ..module_utils._base.escaping import escaped
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.environment_results import Survey
from ..module_utils._contracts.facts import Facts
from ..module_utils._detect import host
from ..module_utils._envs.layout import Layout
from ..module_utils._install.rocm.access import witness
from ..module_utils._verify import kept_questions, standing
from ..module_utils._verify.installation import installation


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "question": {"type": "dict"},
            "root": {"type": "str"},
            "shared_root": {"type": "str"},
            "run": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    question, run = module.params["question"], module.params["run"]

    def detect() -> dict[str, object]:
        root, layout = Sysroot(), Layout.at(module.params["root"], module.params["shared_root"])
        hardware = host.hardware(root)
        facts: Facts = {**hardware, **host.software(root), **installation(layout)}
        answers = standing.Surveyor(witness, run, check_mode=True, hardware=hardware).answers_again(layout)
        if answers and not module.check_mode:  # This may be the run's only call.
            temporary.sweep()
        return {"ansible_facts": {"gpulab": escaped(facts)}, "answers": answers}

    def survey() -> Survey:
        if not module.check_mode:
            temporary.sweep()
        found = standing.Surveyor(witness, run, module.check_mode).answer(question)
        if found["verified"] and not module.check_mode:
            kept_questions.keep(question)
        return found

    finish(module, survey if question else detect)


if __name__ == "__main__":
    main()
