#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _benchmark
short_description: Private. The benchmark's figures
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the C(benchmark) playbook.
extends_documentation_fragment:
  - gpulab.stack._common
attributes:
  diff_mode:
    support: N/A
    details: It changes only its own records.
options:
  request: {description: A C(BenchmarkRequest) from the action plugin., type: dict, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._base.ansible_module import finish
from ..module_utils._base.escaping import escaped
from ..module_utils._benchmark.timing import benchmark
from ..module_utils._contracts.benchmark import BenchmarkRequest


def main() -> None:
    module = AnsibleModule(argument_spec={"request": {"type": "dict", "required": True}}, supports_check_mode=True)
    request: BenchmarkRequest = module.params["request"]
    finish(module, lambda: escaped(benchmark(request, keep=not module.check_mode)))


if __name__ == "__main__":
    main()
