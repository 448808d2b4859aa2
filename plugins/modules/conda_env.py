#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: conda_env
short_description: Manage a conda environment that works without activation
version_added: 1.0.0
author: gpulab.stack contributors (!UNKNOWN)
description:
  - Builds an environment from package lists or an environment.yml. It brings micromamba and uv itself.
  - A change builds a new generation beside the one in use and then switches one link, so a failure changes nothing
    and a running job keeps the generation that it started in.
  - Before the switch, an ordinary user imports the packages that you named. One that fails gives a warning.
  - With unchanged options it needs no network and upgrades nothing.
  - It follows no lock. The role of the same name does.
  - As root it installs for every user; otherwise in the home directory.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.root
  - gpulab.stack._common.shared_root
attributes:
  check_mode:
    details: It resolves no packages, so a conflict among them shows only in a real run.
  diff_mode:
    support: full
options:
  name:
    description: Letters, digits, dots, dashes and underscores. The default is the name in O(file).
    type: str
  state:
    description:
      - V(latest) also moves to the newest packages that the other options allow. It reads the indexes in every run.
      - V(staged) builds without switching; O(generation) switches later.
      - V(absent) fails while a process uses the environment. It leaves on disk, and names, any generation that
        someone has added to, edited, or made a virtual environment from.
    type: str
    choices: [present, latest, absent, staged]
    default: present
  python:
    description: A version or range. It replaces any C(python) among the packages.
    type: str
  packages:
    description: Conda packages, added to those of O(file). A string is one package.
    type: list
    elements: str
  pip:
    description:
      - pip requirements, added to those of O(file). A string is one requirement.
      - A package without a wheel is built without the site's credentials, and never as root.
    type: list
    elements: str
  constraints:
    description: pip constraints, which limit a package without installing it.
    type: list
    elements: str
  channels:
    description:
      - Conda channels, in order of priority. conda-forge comes last unless the list holds V(nodefaults).
      - conda-forge takes the place of Anaconda's V(defaults), whose terms would have to be accepted.
    type: list
    elements: str
  file:
    description:
      - An environment.yml, looked up like the C(src) of M(ansible.builtin.copy).
      - A pip requirement with C(--hash) is installed only from a file that has one of its hashes.
    type: path
  remote_src:
    description: Whether O(file) is on the host.
    type: bool
    default: false
  variables:
    description:
      - Environment variables, set on activation and whenever the environment's Python starts without them.
      - Every user of the host can read them.
    type: dict
  jupyter_kernel:
    description: Install ipykernel and register the kernel C(gpulab-NAME).
    type: bool
    default: false
  test_command:
    version_added: 2.0.0
    description: A shell command that must succeed in a new build, as an ordinary user, before the switch to it.
    type: str
  skip_imports:
    version_added: 2.0.0
    description: The packages or modules that are not imported, because they cannot be imported by design.
    type: list
    elements: str
  generation:
    description: Switch to this existing generation and build nothing.
    type: int
  keep:
    description:
      - How many generations stay after a switch, the latest in use first.
      - One that a process uses, that someone has added to or edited, or that a virtual environment was made from,
        stays too.
    type: int
    default: 2
  prune:
    description: Delete the generations beyond O(keep) now. In a O(shared_root) nothing else does.
    type: bool
    default: false
  modulefiles:
    description: A folder of Lmod's C(MODULEPATH), which gets the module C(gpulab/NAME).
    type: str
  mirrors:
    description: The addresses C(conda) and C(pypi), as in C(gpu_host_mirrors). They may hold credentials.
    type: dict
  mirror_preset:
    description: A public mirror for the sources that O(mirrors) leaves out.
    type: str
    choices: [none, tuna, aliyun]
    default: none
"""

EXAMPLES = r"""
- name: Build an environment from lists
  gpulab.stack.conda_env:
    name: analysis
    python: "3.12"
    packages: [numpy, "pandas>=2,<3"]
    pip: [rich]
    variables: {OMP_NUM_THREADS: 4}

- name: Build one from a file
  gpulab.stack.conda_env:
    file: environment.yml

- name: Remove one
  gpulab.stack.conda_env:
    name: analysis
    state: absent
"""

RETURN = r"""
name: {description: The environment's name., returned: success, type: str}
root: {description: The root in use., returned: success, type: str}
prefix: {description: The link to the generation in use., returned: success, type: str}
python: {description: The path that starts its Python., returned: success, type: str}
micromamba: {description: The path of our micromamba., returned: success, type: str}
generation: {description: The generation that has these contents; null if there is none., returned: success, type: int}
current: {description: Whether that generation is in use., returned: success, type: bool}
jupyter_kernel: {description: The kernel's name; null without one., returned: success, type: str}
change:
  description: How it differs from the generation that was in use, as C(action), C(why) and C(packages).
  returned: success
  type: dict
notes: {description: The generations that were deleted or are in use., returned: success, type: list, elements: str}
concerns: {description: The warnings about imports and work done by hand., returned: success, type: list, elements: str}
system_wide: {description: Whether the module ran as root., returned: success, type: bool}
"""
