#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _status
short_description: Private. What is installed on a host
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(status) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  root: {description: A root to look at beside the default ones., type: str}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.escaping import escaped
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._status import host_status


def main() -> None:
    module = AnsibleModule(argument_spec={"root": {"type": "str"}}, supports_check_mode=True)
    finish(module, lambda: escaped(host_status.gather(Sysroot(), module.params["root"])))


if __name__ == "__main__":
    main()
