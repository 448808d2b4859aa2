#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _try_packages
short_description: Private. Finds the release and Python with which packages resolve, or their newest versions
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: none
options:
  request: {description: "The trials or one environment, and the root.", type: dict, required: true}
  mirrors: {description: "The mirrors' addresses with their credentials, as JSON.", type: str}
  uploads: {description: The tools that the controller sent., type: dict, default: {}}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.secret import from_no_log_option
from ..module_utils._contracts.trial_resolutions import NewestRequest, TrialResults, TrialsRequest
from ..module_utils._envs import generation, tools
from ..module_utils._envs.layout import Layout
from ..module_utils._envs.recipe import Recipe
from ..module_utils._trials import newest, scratch_root


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "mirrors": {"type": "str", "no_log": True},
            "uploads": {"type": "dict", "default": {}},
        },
        supports_check_mode=True,
    )
    request: TrialsRequest = module.params["request"]

    def answer() -> TrialResults:
        root = Layout.at(request["root"], request["shared_root"])
        sent = scratch_root.sent_tools(module.params["uploads"])
        mirrors = from_no_log_option(module.params["mirrors"])
        if "recipe" in request:
            asked = cast(NewestRequest, request)
            root.require_trust()
            if not generation.finished(root, asked["name"]):
                return {"newest": None}
            if lacking := [tool for tool in tools.missing(root) if tool not in sent]:
                return {"tools": lacking, "architecture": tools.architecture()}
            return {"newest": newest.packages(root, asked["name"], Recipe(**asked["recipe"], mirrors=mirrors), sent)}
        needed = scratch_root.needed_tools(request["trials"])
        programs = {**scratch_root.installed_tools(root, needed), **sent}
        if lacking := [tool for tool in needed if tool not in programs]:
            return {"tools": lacking, "architecture": tools.architecture()}
        return {"results": scratch_root.results(request["trials"], programs, mirrors, root=root)}

    finish(module, answer)


if __name__ == "__main__":
    main()
