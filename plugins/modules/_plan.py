#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: _plan
short_description: Private. Plans a host for the roles, from its variables
author: gpulab.stack contributors (!UNKNOWN)
description: Private to the collection, and free to change in any release.
options:
  role: {description: 'The role that runs alone, or V(site).', type: str}
  makes: {description: 'V(lock) or V(bundle) in the playbook of that name, and otherwise empty.', type: str}
  step: {description: 'V(choose) or V(follow) for gpu_host_same_versions, and otherwise empty.', type: str}
"""

EXAMPLES = r"""
# Only the collection itself calls this module.
"""
