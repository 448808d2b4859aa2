#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _tensorflow_build
short_description: Private. One step of a TensorFlow source build on the build host
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.root
attributes:
  diff_mode:
    support: none
options:
  step: {description: What to do., type: str, required: true, choices: [look, rehearse, start, follow, remove]}
  folder: {description: Where builds live in place of the root., type: str}
  job: {description: The build., type: dict}
  checksums: {description: The checksum of each file that the build needs from the controller., type: dict}
  start: {description: "The wheel's traits, the tools, and the files that the controller sent.", type: dict}
  seconds: {description: How long to wait for the build's end., type: int, default: 0}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from typing import Mapping

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._contracts.tensorflow_build import BuildJob, BuildStep
from ..module_utils._tensorflow_build import build_steps, workspace


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "step": {"type": "str", "required": True, "choices": ["look", "rehearse", "start", "follow", "remove"]},
            "root": {"type": "str"},
            "folder": {"type": "str"},
            "job": {"type": "dict"},
            "checksums": {"type": "dict"},
            "start": {"type": "dict"},
            "seconds": {"type": "int", "default": 0},
        },
        supports_check_mode=True,
    )

    def work() -> Mapping[str, object]:
        options = module.params
        step: BuildStep = options["step"]
        job: BuildJob = options["job"]
        top = workspace.top_folder(options["root"], options["folder"])
        if step == "remove":
            return build_steps.remove(top, check_mode=module.check_mode)
        if step == "start":
            return build_steps.start(top, job, options["checksums"], options["start"])
        if step == "follow":
            return build_steps.follow(top, job, options["seconds"])
        return build_steps.look(top, job) if step == "look" else build_steps.rehearse(top, job, options["checksums"])

    finish(module, work)


if __name__ == "__main__":
    main()
