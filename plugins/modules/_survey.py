#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _survey
short_description: Private. Finds in one call which environments are built and verified already
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(site) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes only its own records and start-up hooks.
options:
  requests: {description: The planned environments., type: list, elements: dict, required: true}
  run: {description: "The run's id and time, by which a rollback knows one change.", type: dict, required: true}
  verification: {description: "The framework, the root, the rung to reach and who climbs.", type: dict, required: true}
  staging: {description: The generations that are in use., type: dict, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

import contextlib

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base import temporary
from ..module_utils._base.ansible_module import finish
from ..module_utils._base.errors import StackError
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.environment_results import Survey
from ..module_utils._contracts.verification_requests import Staging, VerificationRequest
from ..module_utils._envs.layout import Layout
from ..module_utils._envs.serving import serve
from ..module_utils._install.rocm.access import witness
from ..module_utils._verify import staged
from ..module_utils._verify.verification import Verification


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "requests": {"type": "list", "elements": "dict", "required": True},
            "run": {"type": "dict", "required": True},
            "verification": {"type": "dict", "required": True},
            "staging": {"type": "dict", "required": True},
        },
        supports_check_mode=True,
    )
    asked: VerificationRequest = module.params["verification"]
    staging: Staging = module.params["staging"]

    def survey() -> Survey:
        """Whatever fails here is left unanswered. The controller then asks about it alone, and reports the error."""
        if not module.check_mode:
            temporary.sweep()
        found: Survey = {"built": [], "verified": None}
        for request in module.params["requests"]:
            with contextlib.suppress(StackError, OSError):
                answer = serve(request, module.params["run"], check_mode=module.check_mode, mirrors={}, uploads=None)
                if "step" not in answer:
                    found["built"].append(answer)
        unchanged = {(each["name"], each["generation"]) for each in found["built"] if not each["changed"]}
        if unchanged == {(each["name"], each["generation"]) for each in staging["generations"]}:
            with contextlib.suppress(StackError, OSError):
                layout, account = Layout.at(asked["root"]), witness(Sysroot(), asked["user"])
                verification = Verification(layout, asked["rung"], account, module.check_mode, Sysroot())
                found["verified"] = staged.check(verification, staging)
        return found

    finish(module, survey)


if __name__ == "__main__":
    main()
