#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _place
short_description: Private. The root of the environments, the architecture and glibc, without detecting any GPU
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.root
  - gpulab.stack._common.shared_root
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.operating_system import glibc
from ..module_utils._contracts.place import HostPlace
from ..module_utils._envs import tools
from ..module_utils._envs.layout import Layout


def main() -> None:
    module = AnsibleModule(
        argument_spec={"root": {"type": "str"}, "shared_root": {"type": "str"}}, supports_check_mode=True
    )

    def look() -> HostPlace:
        layout = Layout.at(module.params["root"], module.params["shared_root"])
        return {
            "root": str(layout.root),
            "micromamba": str(tools.path(layout, "micromamba")),
            "system_wide": os.geteuid() == 0,
            "arch": os.uname().machine,
            "glibc": glibc() or "",
        }

    finish(module, look)


if __name__ == "__main__":
    main()
