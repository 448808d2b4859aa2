#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _environments
short_description: Private. Builds, verifies and switches to the frameworks' environments
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the framework's role.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: full
options:
  role: {description: "A framework's role, or V(site) for those of C(gpu_host_frameworks).", type: str, required: true}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
