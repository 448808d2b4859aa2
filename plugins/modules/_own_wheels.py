#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _own_wheels
short_description: Private. Takes a wheel from the controller
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: none
options:
  request: {description: "The wheel's name, checksum and size, and the root.", type: dict, required: true}
  upload: {description: The file that the controller sent. Without it nothing is changed., type: str}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._contracts.environment_request import SentWheel
from ..module_utils._envs import wheel_store
from ..module_utils._envs.layout import Layout


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "upload": {"type": "str"},
        },
        supports_check_mode=True,
    )
    wheel: SentWheel = module.params["request"]
    upload = module.params["upload"]
    finish(module, lambda: wheel_store.deliver(Layout.at(wheel["root"], wheel["shared_root"]), wheel, upload))


if __name__ == "__main__":
    main()
