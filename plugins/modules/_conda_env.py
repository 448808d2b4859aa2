#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _conda_env
short_description: Private. The work of conda_env on the host
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use M(gpulab.stack.conda_env).
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: full
options:
  request: {description: The environment and its wanted state., type: dict, required: true}
  run: {description: "The run's id and time, by which a rollback knows one change.", type: dict, required: true}
  mirrors: {description: "The mirrors' addresses with their credentials, as JSON.", type: str}
  uploads: {description: The files that the controller sent. Without it nothing is built., type: dict}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base import temporary
from ..module_utils._base.ansible_module import finish
from ..module_utils._base.secret import from_no_log_option
from ..module_utils._contracts.environment_request import EnvironmentRequest
from ..module_utils._contracts.environment_results import EnvironmentResult
from ..module_utils._envs.build import Workshop
from ..module_utils._envs.serving import serve


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "run": {"type": "dict", "required": True},
            "mirrors": {"type": "str", "no_log": True},
            "uploads": {"type": "dict"},
        },
        supports_check_mode=True,
    )
    request: EnvironmentRequest = module.params["request"]

    def converge() -> EnvironmentResult:
        if not module.check_mode:
            temporary.sweep()
        run, uploads = module.params["run"], module.params["uploads"]
        mirrors = from_no_log_option(module.params["mirrors"])
        result = serve(request, run, check_mode=module.check_mode, mirrors=mirrors, maker=Workshop(uploads))
        return cast(EnvironmentResult, result)

    finish(module, converge)


if __name__ == "__main__":
    main()
