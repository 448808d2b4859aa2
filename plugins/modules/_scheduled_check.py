#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _scheduled_check
short_description: Private. The timer that repeats the verification
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: none
options:
  requests:
    description: For each framework, when and how to verify, and where the metrics go.
    type: list
    elements: dict
    required: true
  slurm: {description: Also install the program for Slurm's health check., type: bool, default: false}
  look_only: {description: Only refuse what cannot work., type: bool, default: false}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._contracts.environment_results import FrameworkResult
from ..module_utils._contracts.verification_requests import CheckRequest
from ..module_utils._envs.layout import Layout
from ..module_utils._schedule import timer


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "requests": {"type": "list", "elements": "dict", "required": True},
            "slurm": {"type": "bool", "default": False},
            "look_only": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    requests: list[CheckRequest] = module.params["requests"]

    def change() -> FrameworkResult:
        for each in requests:
            each["root"] = str(Layout.at(each["root"]).root)
        look_only = module.check_mode or module.params["look_only"]
        return timer.converge(requests, slurm=module.params["slurm"], check_mode=look_only)

    finish(module, change)


if __name__ == "__main__":
    main()
