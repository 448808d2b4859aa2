#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: stack_plan
short_description: Choose the driver, framework release, Python and CUDA that work on a host
version_added: 1.0.0
author: gpulab.stack contributors (!UNKNOWN)
description:
  - Runs on the controller and touches no host. It answers as the playbook C(site) would with root.
  - Returns a plan with its reasons, or fails with the conflict and the nearest requests that do work.
extends_documentation_fragment:
  - gpulab.stack._common
  - gpulab.stack._common.catalog
attributes:
  diff_mode:
    support: N/A
    details: It changes nothing.
options:
  host:
    description:
      - The host, in the form that M(gpulab.stack.gpu_facts) returns. The default is the current host's facts.
      - It may be partial; the plan lists what it assumed. A GPU needs only its C(pci_id) or its C(name).
    type: dict
  gpus:
    description: >-
      GPUs to plan for in place of the host's. Each is a PCI id, a name, an address, a mapping with these, or a cloud's
      instance type.
    type: list
    elements: raw
  exclude_gpus:
    description: GPUs to leave out and hide from the environments. Each is a PCI id, a name or an address.
    type: list
    elements: str
  accept_gpus:
    description: Plan on although a card that was verified on this host is gone.
    type: bool
    default: false
  environments:
    description: The environments, which one driver must serve. The default is one of TensorFlow.
    type: list
    elements: dict
    suboptions:
      name:
        description: Letters, digits, dots, dashes and underscores. The default is its framework's name.
        type: str
      framework:
        version_added: 2.0.0
        description: The framework that it is built around.
        type: str
        choices: [tensorflow, pytorch, jax]
        default: tensorflow
      version:
        description:
          - V("2.15"), V("2.15.1"), a range such as V(">=2.16,<2.20"), or V(auto) for the newest of the best grade.
          - A requirement on the framework among the packages narrows it.
        type: str
        default: auto
      python:
        description: A version, a range, or V(auto) for the newest with a wheel.
        type: str
        default: auto
      accelerator:
        description: V(auto) takes the CPU only where there is no discrete GPU.
        type: str
        choices: [auto, cuda, rocm, cpu]
        default: auto
      runtime:
        description: V(native), or V(container) for a vendor's image. Only for TensorFlow.
        type: str
      keras:
        description: V(2) makes C(tf.keras) Keras 2 on every release, V(3) rules out those before Keras 3.
        type: str
        choices: [auto, "2", "3"]
        default: auto
      wheel:
        description: V(published), V(build) for one from source, or the path of your own wheel on the controller.
          Only for TensorFlow.
        type: str
        default: published
      variant:
        version_added: 2.0.0
        description: A build by PyTorch's own label, such as V(cu126). Only for PyTorch.
        type: str
        default: auto
      as_of:
        description: A date such as V(2020-06-30). The framework and the pip packages are chosen as on that day.
        type: str
      packages:
        description: pip requirements, resolved together with the framework's. A string is one requirement.
        type: list
        elements: str
      conda_packages:
        version_added: 2.0.0
        description: Packages from conda-forge.
        type: list
        elements: str
      requirements_file:
        description: A requirements.txt, environment.yml or pyproject.toml on the controller.
        type: path
      test_command:
        version_added: 2.0.0
        description: A shell command that must succeed in the environment before it is used.
        type: str
      skip_imports:
        version_added: 2.0.0
        description: The packages or modules that the verification does not import.
        type: list
        elements: str
      variables:
        description: Environment variables for the environment's Python.
        type: dict
      jupyter_kernel:
        description: Register the environment as a Jupyter kernel.
        type: bool
        default: false
      state:
        description: Whether the environment should exist. V(latest) does not keep the release that is installed.
        type: str
        choices: [present, latest, absent]
        default: present
  defaults:
    description: Values for the keys that an entry of O(environments) leaves out.
    type: dict
  build:
    description: The variables of the role C(tensorflow_build), without that prefix.
    type: dict
  nvidia_driver_branch:
    description:
      - V(keep), a branch such as V("580"), a whole release such as V("580.82.07"), or V(auto).
      - V(auto) keeps a driver that someone else installed, unless it cannot run what is asked for. It replaces one
        that this collection installed if that gives the environments a better release.
    type: str
    default: auto
  nvidia_driver_flavor:
    description: The kind of kernel module.
    type: str
    choices: [auto, open, proprietary]
    default: auto
  nvidia_driver_source:
    description: Whose packages the driver must come from.
    type: str
    choices: [auto, nvidia, distribution]
    default: auto
  nvidia_driver_kernel:
    description: A kernel to build the driver for. With it, a container or a host without a card gets a driver too.
    type: str
  nvidia_driver_min_cuda:
    description: The lowest CUDA version, such as V("12.8"), that the driver must support for your other software.
    type: str
    default: auto
  nvidia_driver_vgpu_installer:
    version_added: 2.0.0
    description: The file of the driver for a host with a vGPU. Only its name is read.
    type: str
  nvidia_driver_vgpu_checksum:
    version_added: 2.0.0
    description: The SHA-256 of that file. A web address needs it.
    type: str
  cuda_toolkit_version:
    description: A system CUDA that the cards and the driver must also serve.
    type: str
    default: auto
  cuda_toolkit_extra_versions:
    description: More of those, installed beside it.
    type: list
    elements: str
  rocm_driver_version:
    description: A ROCm release such as V("6.4"), or V(auto) for the one with the best releases for the environments.
    type: str
    default: auto
"""

EXAMPLES = r"""
- name: Ask about a machine before buying it
  gpulab.stack.stack_plan:
    host:
      os: {id: ubuntu, version: "22.04"}
      gpus: [{name: RTX 3090}]
    environments: [{name: tf, version: "2.15"}]
  register: result
"""

RETURN = r"""
plan:
  description: The plan. Versions are strings.
  returned: success
  type: dict
  contains:
    format: {description: The version of this structure., type: int, sample: 1}
    nvidia_driver:
      description:
        - C(action), V(keep) or V(install); C(branch); C(flavor); and the C(version) of one that is kept or named.
        - Null where none is needed.
      type: dict
    cuda_toolkit: {description: The default toolkit's C(version); null unless one is asked for., type: dict}
    rocm: {description: Its C(version) and C(action); null where no environment uses it., type: dict}
    environments:
      description: The environments that should be present.
      type: list
      elements: dict
      contains:
        name: {description: As asked., type: str}
        accelerator: {description: "V(cuda), V(rocm) or V(cpu).", type: str}
        framework: {description: "V(tensorflow), V(pytorch) or V(jax).", type: str}
        version: {description: The framework's release., type: str, sample: 2.15.1}
        tensorflow: {description: The same as C(version)., type: str, returned: for TensorFlow}
        python: {description: The minor release., type: str, sample: "3.11"}
        cuda: {description: The minor release inside the environment; null without CUDA., type: str}
        runtime: {description: V(native) or V(container)., type: str}
        image: {description: A container's image with its tag; otherwise null., type: str}
        cudnn: {description: The minor release inside the environment; null without CUDA and in an image., type: str}
        grade: {description: "V(native), V(costly) or V(unproven).", type: str}
        capabilities: {description: Each GPU's compute capability or gfx target., type: list, elements: str}
        measured: {description: Whether the wheel's GPU code was read from the wheel itself., type: bool}
        constraints: {description: pip constraints that the published metadata lacks., type: list, elements: str}
        requirements: {description: What pip installs., type: list, elements: str}
        conda_packages: {description: What conda installs., type: list, elements: str}
        variables: {description: What the environment sets., type: dict}
        jupyter_kernel: {description: As asked., type: bool}
        gpus: {description: "Its cards, by C(name), C(pci_id) and C(address).", type: list, elements: dict}
        hidden_gpus: {description: The PCI ids or addresses that it must not see., type: list, elements: str}
        disk_mb: {description: Its rough size with its caches; null if unknown., type: int}
        internal: {description: Private., type: dict}
    absent: {description: The names of the environments to remove., type: list, elements: str}
    assumptions: {description: What a partial host left open., type: list, elements: str}
    reasons: {description: "Why each choice, and why not the newer one.", type: list, elements: str}
    warnings: {description: Each has C(code) and C(message)., type: list, elements: dict}
    internal: {description: Private., type: dict}
    gpus_declared: {description: Private., type: bool}
    forget_gpus: {description: Private., type: list, elements: dict}
summary:
  description: The plan in lines for people.
  returned: success
  type: list
  elements: str
conflict:
  description: The C(code) of the rule that refused, and its C(message).
  returned: on refusal
  type: dict
alternatives:
  description: The nearest requests that work. Each has a C(summary); its other keys are options of this module.
  returned: on refusal
  type: list
  elements: dict
"""
