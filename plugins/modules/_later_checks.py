#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _later_checks
short_description: Private. Sets up the scheduled check, and an image's verification
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release. Use the framework's role.
extends_documentation_fragment: gpulab.stack._common
attributes:
  diff_mode:
    support: partial
    details: It lists what it deletes from an image.
options:
  role: {description: "A framework's role, or V(site) for those of C(gpu_host_frameworks).", type: str, required: true}
  look_only: {description: Only refuse what cannot work., type: bool, default: false}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
