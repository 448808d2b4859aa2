#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _image
short_description: Private. Makes a builder ready to become an image
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the playbook C(gpulab.stack.bake).
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: partial
    details: It lists what it deletes.
options:
  request: {description: "How a machine verifies itself when it starts, and what waits.", type: dict, required: true}
  on_failure: {description: The shell command for a machine that fails., type: str}
  own_runners: {description: The units to warn of if they are missing., type: list, elements: str, default: []}
  signed: {description: Refuse modules that DKMS builds., type: bool, default: false}
  look_only: {description: Only refuse what cannot be sealed., type: bool, default: false}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

import os

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.errors import StackError
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.environment_results import SealedImage
from ..module_utils._contracts.verification_requests import ImageRequest
from ..module_utils._envs.layout import Layout
from ..module_utils._image import first_boot, runners, signing_key, traces


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "on_failure": {"type": "str", "no_log": True},
            "own_runners": {"type": "list", "elements": "str", "default": []},
            "signed": {"type": "bool", "default": False},
            "look_only": {"type": "bool", "default": False},
        },
        supports_check_mode=True,
    )
    request: ImageRequest = module.params["request"]

    def seal() -> SealedImage:
        layout = Layout.at(request["requests"][0]["root"])
        if layout.shared:
            raise StackError(f"An image holds its own environments, and {layout.root} uses those of {layout.shared}.")
        first_boot.require_place()
        signing_key.generated_files(Sysroot())  # It refuses a site's own key.
        if module.params["signed"]:
            signing_key.require_no_built_module(Sysroot())
        if module.params["look_only"]:
            return {"changed": False, "removed": []}
        os.umask(0o022)
        for each in request["requests"]:
            each["root"] = str(layout.root)
        installed = first_boot.install(request, module.params["on_failure"], check_mode=module.check_mode)
        result = traces.remove(Sysroot(), layout, check_mode=module.check_mode)
        unmatched = [
            f"No unit on this builder matches {each}. Check its spelling, unless it is made when a machine registers."
            for each in module.params["own_runners"]
            if not runners.matching(Sysroot(), each)
        ]
        warnings = [*result.get("warnings", []), *unmatched]
        return {**result, "changed": installed or result["changed"], "warnings": warnings}

    finish(module, seal)


if __name__ == "__main__":
    main()
