#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _record
short_description: Private. A host's readings for a bug report, and the names to take out of it
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(record) playbook.
extends_documentation_fragment:
  - gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  facts: {description: Unset where detection failed., type: dict}
  users: {description: Those whom the record names., type: list, elements: str, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.bug_record import RecordAnswer
from ..module_utils._record import identity, readings


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "facts": {"type": "dict"},
            "users": {"type": "list", "elements": "str", "required": True},
        },
        supports_check_mode=True,
    )

    def read() -> RecordAnswer:
        root = Sysroot()
        return {
            "readings": {"files": readings.files(root), "smi": readings.smi_answers(root, module.params["facts"])},
            "identity": identity.describe(root, module.params["users"]),
        }

    finish(module, read)


if __name__ == "__main__":
    main()
