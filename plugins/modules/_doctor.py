#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _doctor
short_description: Private. The doctor's evidence
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(doctor) playbook.
extends_documentation_fragment:
  - gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  request: {description: A C(DoctorRequest) from the action plugin., type: dict, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._contracts.doctor import DoctorRequest
from ..module_utils._doctor import evidence


def main() -> None:
    module = AnsibleModule(argument_spec={"request": {"type": "dict", "required": True}}, supports_check_mode=True)
    request: DoctorRequest = module.params["request"]
    finish(module, lambda: {"evidence": evidence.gather(request)})


if __name__ == "__main__":
    main()
