#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _gpu_software
short_description: Private. System CUDA toolkits, ROCm, or GPUs inside Docker
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the roles.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.system_change
attributes:
  diff_mode:
    support: partial
    details: It shows the steps.
options:
  role: {description: Whose software., type: str, required: true, choices: [cuda_toolkit, rocm_driver, gpu_containers]}
  act: {description: Make the change. Otherwise it is only rehearsed., type: bool, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from typing import cast

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import SYSTEM_CHANGE, finish
from ..module_utils._contracts.system_calls import SoftwareCall, SystemAccess
from ..module_utils._contracts.system_results import SystemResult
from ..module_utils._install.docker.setup import DockerSetup
from ..module_utils._install.rocm import rocm_setup
from ..module_utils._install.toolkit.toolkits import Toolkits
from ..module_utils._packages.installer import PackageInstaller
from ..module_utils._system.host_lock import HostLock


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "role": {"type": "str", "required": True, "choices": ["cuda_toolkit", "rocm_driver", "gpu_containers"]},
            "act": {"type": "bool", "required": True},
            **SYSTEM_CHANGE,
        },
        supports_check_mode=True,
    )
    call, access = cast(SoftwareCall, module.params), cast(SystemAccess, module.params)
    act = call["act"] and not module.check_mode

    def change(installer: PackageInstaller) -> SystemResult:
        if call["role"] == "cuda_toolkit":
            return Toolkits(installer, call["request"], call["settings"], act).perform()
        if call["role"] == "rocm_driver":
            return rocm_setup.perform(installer, call["request"], call["settings"], act)
        return DockerSetup(installer, call["request"], call["settings"], act).perform()

    def work() -> SystemResult:
        with HostLock(**access["holder"]).held():
            # ROCm has a ledger of its own, since it can be removed without the role's kernel driver.
            installer = PackageInstaller.of(call, access, "rocm" if call["role"] == "rocm_driver" else "")
            return installer.after_mending(lambda: change(installer), act=act)

    finish(module, work)


if __name__ == "__main__":
    main()
