#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _verify
short_description: Private. The verification ladder
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(verify) playbook.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes only its own records.
options:
  request: {description: "The framework, the root, the rung to reach and who climbs.", type: dict, required: true}
  staging: {description: The generations to verify before a switch. Without it all in use are verified., type: dict}
  question: {description: What the next run will ask if these generations pass., type: dict}
  shared_root: {description: The shared folder of a root that may not remember it yet., type: str}
  plain: {description: Whether the plain environments in use are verified too., type: bool, default: true}
  needs_one: {description: Whether the framework must have an environment in use., type: bool, default: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.process import Account
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.environment_results import ChecksInUse, StagedChecks
from ..module_utils._contracts.verification_requests import Staging, VerificationRequest
from ..module_utils._envs import generation
from ..module_utils._envs.layout import Layout
from ..module_utils._frameworks import known_frameworks
from ..module_utils._install.rocm.access import witness
from ..module_utils._verify import drift, kept_questions, staged, without_framework
from ..module_utils._verify.verification import Verification


def _in_use(verification: Verification, framework: str, *, plain: bool, needs_one: bool) -> ChecksInUse:
    frameworks = [known_frameworks.BY_NAME[framework]]
    checks = verification.of_everything_in_use(frameworks, "all", plain=plain, needs_one=needs_one)
    in_use = [generation.numbered(verification.layout, each["name"], each["generation"]) for each in checks]
    return {
        "checks": checks,
        "pins": {each.name: each.lock for each in in_use},
        "by_hand": [sentence for each in in_use for sentence in drift.by_hand(each)],
    }


def _account(request: VerificationRequest) -> Account:
    if request["user"] or request["framework"]:
        return witness(Sysroot(), request["user"])
    return without_framework.ordinary_user()


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "request": {"type": "dict", "required": True},
            "staging": {"type": "dict"},
            "question": {"type": "dict"},
            "shared_root": {"type": "str"},
            "plain": {"type": "bool", "default": True},
            "needs_one": {"type": "bool", "default": True},
        },
        supports_check_mode=True,
    )
    request: VerificationRequest = module.params["request"]
    staging: Staging | None = module.params["staging"]

    def verify() -> StagedChecks | ChecksInUse:
        layout = Layout.at(request["root"], module.params["shared_root"])
        verification = Verification(layout, request["rung"], _account(request), module.check_mode, Sysroot())
        if staging:
            found = staged.check(verification, staging, plain_only=not request["framework"])
            if module.params["question"]:
                kept_questions.keep(module.params["question"])
            return found
        plain, needs_one = module.params["plain"], module.params["needs_one"]
        return _in_use(verification, request["framework"], plain=plain, needs_one=needs_one)

    finish(module, verify)


if __name__ == "__main__":
    main()
