"""What our modules share."""

from __future__ import annotations

import functools
import zipimport
from typing import Callable, Mapping

from ansible.module_utils.basic import AnsibleModule

from . import progress
from .delivery import LackingError
from .errors import StackError
from .printable import printable
from .text import redact

# Ansible runs us from a zip file, and Python compiles each file in one twice: first only to learn its name.
if hasattr(zipimport, "_compile_source"):
    vars(zipimport)["_compile_source"] = functools.lru_cache(maxsize=1)(zipimport._compile_source)

# The options of the modules that change the system. `_contracts/system_calls.py` has their types.
SYSTEM_CHANGE = {
    "request": {"type": "dict", "required": True},
    "settings": {"type": "dict", "required": True},
    "holder": {"type": "dict", "required": True},
    "repositories": {"type": "dict", "required": True},
    "mirrors": {"type": "str", "no_log": True},
    "bundle": {"type": "dict"},
}


def finish(module: AnsibleModule, work: Callable[[], Mapping[str, object]]) -> None:
    """Do a module's work, and end the module with its result or its failure."""
    try:
        with progress.told(module.no_log_values):
            result = dict(work())
    except LackingError as lack:
        result = {"lacking": lack.request}
    except StackError as error:
        module.fail_json(msg=redact(str(error)))
    except OSError as error:
        module.fail_json(msg=f"{error}. Check the free space and the permissions there, then run again.")
    warnings = result.pop("warnings", None)
    for warning in warnings if isinstance(warnings, list) else []:
        module.warn(printable(warning))
    module.exit_json(**result)
