#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _uninstall
short_description: Private. Removes all that the collection has put on a host, except drivers
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the playbook C(gpulab.stack.uninstall).
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: Its result lists what goes.
options:
  request: {description: "The step, where to look, and whether the drivers go too.", type: dict, required: true}
  holder: {description: Who takes the host's lock., type: dict, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._uninstall import host_removal


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "holder": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    options = module.params
    act = options["request"]["step"] != "look" and not module.check_mode
    finish(module, lambda: host_removal.perform(options["request"], options["holder"], act=act))


if __name__ == "__main__":
    main()
