#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _outdated
short_description: Private. Asks the indexes for newer packages
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(status) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  questions: {description: The generations to ask about., type: list, elements: dict, required: true}
  mirrors: {description: "The mirrors' addresses with their credentials, as JSON.", type: str}
  uploads: {description: The tools that the controller sent., type: dict, default: {}}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.secret import from_no_log_option
from ..module_utils._contracts.status import OutdatedAnswers, OutdatedQuestion
from ..module_utils._envs import generation
from ..module_utils._envs.layout import Layout
from ..module_utils._status import outdated
from ..module_utils._trials import scratch_root


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "questions": {"type": "list", "elements": "dict", "required": True},
            "mirrors": {"type": "str", "no_log": True},
            "uploads": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    questions: list[OutdatedQuestion] = module.params["questions"]

    def answer() -> OutdatedAnswers:
        targets = [generation.numbered(Layout.at(each["root"]), each["name"], each["generation"]) for each in questions]
        sent = scratch_root.sent_tools(module.params["uploads"])
        programs = {**scratch_root.installed_tools(targets[0].layout, outdated.TOOLS), **sent}
        if lacking := [tool for tool in outdated.TOOLS if tool not in programs]:
            return {"tools": lacking}
        return {"answers": outdated.answers(targets, programs, from_no_log_option(module.params["mirrors"]))}

    finish(module, answer)


if __name__ == "__main__":
    main()
