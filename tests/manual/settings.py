"""Puts an example's settings through the product's own parsers and the planner. It writes in the working directory."""

import re
from pathlib import Path

import jinja2

from plugins.plugin_utils._envs import conda_options, described
from plugins.plugin_utils._formats import requirements, values
from plugins.plugin_utils._frameworks.groups import GROUPS
from plugins.plugin_utils._frameworks.registry import FRAMEWORKS
from plugins.plugin_utils._settings.declaration import Settings
from plugins.plugin_utils._settings.gpu_host import GpuHost
from plugins.plugin_utils._settings.playbooks import Playbooks
from tests.lab import plans, source_tree, system_roles
from tools.docs import role_files

SPECS = {role.prefix: role_files.argument_specs(role) for role in role_files.ROLES}
OF_ROLES = {name: option for spec in SPECS.values() for name, option in spec["main"]["options"].items()}
RESULTS = {name for group in GROUPS for name in group.results}
OF_PLAYBOOKS = {*map(Playbooks.variable, Playbooks.declared())}
VARIABLES = {*OF_ROLES, *OF_PLAYBOOKS}


def check(written, loaded_driver=None):
    assert [name for name in written if name not in VARIABLES and not name.startswith("ansible_")] == []
    given = prepared(written)
    settings = Settings(given.get)
    for group in GROUPS:
        settings.of(group).check(*group.declared())
    settings.of(GpuHost).download_sources()
    values.texts(given.get("gpu_host_targets"), "gpu_host_targets")  # Only Ansible parses a host pattern.
    system_roles.rocm_settings(**{"tensorflow_verify_user": "alice", **given})
    conda = {name.removeprefix("conda_env_"): each for name, each in given.items() if name.startswith("conda_env_")}
    conda.pop("shell_init", None)
    conda.pop("environments", None)
    described.listed(settings, lambda name, _on_host: requirements.open_local(name))
    conda_env({"name": "example", "python": "3.12", **conda})
    plans.plan(_request(given, loaded_driver))


def conda_env(options):
    conda_options.of_module(options, lambda name, _on_host: requirements.open_local(name))


def _request(given, loaded_driver):
    """For `site` on a host with one card of the vendor that the example speaks of."""
    toolkit = {"cuda_toolkit_state": "present"} if any(name.startswith("cuda_toolkit_") for name in given) else {}
    host = {"os": "ubuntu 24.04", "gpus": ["MI210" if "rocm" in str(given) else "T4"], "docker": True}
    loaded = {"nvidia_driver": loaded_driver, "nvidia_smi": {"status": "ok"}} if loaded_driver else {}
    named = [each for each in FRAMEWORKS if any(name.startswith(f"{each}_") for name in given)]
    run = {"by": "site", "gpu_host_frameworks": named or None, **toolkit, **given}
    return {"host": {**host, **loaded}, "catalog": given.get("gpu_host_catalog"), "run": run}


class _Sample(jinja2.Undefined):
    def __str__(self):
        return self._undefined_name


def prepared(value, key=None):
    """With its templates filled in, and a sample of each file that it names."""
    if isinstance(value, dict):
        return {
            name: prepared(each, key if key == "tensorflow_build_toolchain" else name) for name, each in value.items()
        }
    if isinstance(value, list):
        return [prepared(each, key) for each in value]
    if not isinstance(value, str):
        return value
    text = jinja2.Template(value, undefined=_Sample).render()
    if re.fullmatch(r"\w[\w./+-]*", text):
        _provide(Path(text), str(key))
    return text


def _provide(file, key):
    if file.suffix == ".whl":
        file.parent.mkdir(exist_ok=True)
        cuda = {"cuda_version": "12.5.1", "cudnn_version": "9", "cuda_compute_capabilities": ["sm_75"]}
        source_tree.wheel(file.parent, file.name, is_cuda_build=True, **cuda)
    elif key in ("tensorflow_build_toolchain", "tensorflow_build_source"):
        source_tree.tar(file, {"sample": ""})
    elif key.endswith("requirements_file"):
        file.write_text("tensorflow-gpu==1.15\n")
    elif key in ("file", "conda_env_file"):
        file.write_text("name: sample\ndependencies: [python=3.12]\n")
