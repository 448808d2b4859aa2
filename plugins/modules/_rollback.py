#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _rollback
short_description: Private. Returns an environment to an earlier generation
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(rollback) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: Its result lists the packages that change.
options:
  request: {description: "The environment, the generation and how to verify it.", type: dict, required: true}
  look_only: {description: Only describe the last change that reached the environment., type: bool, default: false}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.environment_results import FrameworkResult, LastChange
from ..module_utils._contracts.verification_requests import RollbackRequest
from ..module_utils._envs import last_change
from ..module_utils._envs.layout import Layout
from ..module_utils._install.rocm.access import witness
from ..module_utils._verify.rollback import in_use, roll_back
from ..module_utils._verify.verification import Verification


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "look_only": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    request: RollbackRequest = module.params["request"]

    def work() -> LastChange | FrameworkResult:
        layout = Layout.at(request["root"])
        current = in_use(layout, request["name"], request["framework"])
        if module.params["look_only"]:
            return LastChange(name=current.name, generation=current.number, change=last_change.describe(current))
        account = witness(Sysroot(), request["user"])
        verification = Verification(layout, request["rung"], account, module.check_mode, Sysroot())
        return roll_back(verification, current, request["generation"], request["framework"])

    finish(module, work)


if __name__ == "__main__":
    main()
