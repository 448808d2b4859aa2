#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _driver
short_description: Private. One step of a change to a GPU driver
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the roles.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.system_change
attributes:
  diff_mode:
    support: partial
    details: It shows the packages.
options:
  role: {description: Whose driver., type: str, required: true, choices: [nvidia_driver, rocm_driver]}
  step: {description: What to do., type: str, required: true, choices: [look, rehearse, apply, upkeep, idle, resumed]}
  goes_on_after:
    description: The statuses after which the host stays locked for the next call.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

import contextlib
from typing import cast, get_args

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import SYSTEM_CHANGE, finish
from ..module_utils._base.sysroot import Sysroot
from ..module_utils._contracts.system_calls import DriverCall, DriverStep, StepAnswer, SystemAccess
from ..module_utils._install.driver.amdgpu import Amdgpu
from ..module_utils._install.driver.nvidia_driver import Nvidia
from ..module_utils._install.driver.steps import perform
from ..module_utils._install.driver.vgpu_driver import VgpuGuest
from ..module_utils._packages.installer import PackageInstaller
from ..module_utils._system import kernels
from ..module_utils._system.host_lock import HostLock

DRIVERS = {"nvidia_driver": Nvidia, "rocm_driver": Amdgpu}


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "role": {"type": "str", "required": True, "choices": list(DRIVERS)},
            "step": {"type": "str", "required": True, "choices": list(get_args(DriverStep))},
            "goes_on_after": {"type": "list", "elements": "str", "required": True},
            **SYSTEM_CHANGE,
        },
        supports_check_mode=True,
    )
    call, access = cast(DriverCall, module.params), cast(SystemAccess, module.params)
    request = call["request"]

    def work() -> StepAnswer:
        root, lock = Sysroot(), HostLock(**access["holder"])
        targets = [request["kernel"]] if request["kernel"] else [kernels.running(root), kernels.next_to_boot(root)]
        with lock.held() if request["locks"] else contextlib.nullcontext():
            installer = PackageInstaller.of(call, access)
            removes_supplied = call["settings"]["state"] == "absent" and "installer" in installer.ledger.notes
            kind = VgpuGuest if "installer" in request or removes_supplied else DRIVERS[call["role"]]
            driver = kind(root, installer, request, call["settings"], list(dict.fromkeys(targets)))
            answer = perform(driver, call["step"])
            if answer["status"] in call["goes_on_after"]:
                lock.keep_for_next_call()
        return answer

    finish(module, work)


if __name__ == "__main__":
    main()
