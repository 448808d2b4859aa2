"""The settings of the role conda_env. The roles of the frameworks heed those about the root too."""

from __future__ import annotations

from ...module_utils._base.errors import StackError
from .._formats import values
from . import kinds
from .declaration import EntryPoint, Group, Kind, Setting
from .kinds import BOOLEAN, TEXT, TEXTS, optional, unparsed

# The settings that belong to one environment. An entry of conda_env_environments may have its own value for each.
OF_AN_ENVIRONMENT = (
    *("name", "state", "python", "packages", "pip", "constraints", "channels", "file", "remote_src", "variables"),
    *("jupyter_kernel", "test_command", "skip_imports"),
)


def _generations(value: object, what: str) -> int:
    number = values.integer(value, what)
    if number < 1:
        raise StackError(f"{what} counts the generation in use too. Give at least 1.")
    return number


class CondaEnv(Group):
    prefix = "conda_env"
    results = ("conda_env_result",)
    entry_points = {
        "main": EntryPoint(
            "A conda environment that works without activation",
            "Does what M(gpulab.stack.conda_env) does, following the lock if the environment is in it, and sets "
            "C(conda_env_result) to what the module returns.",
        ),
    }

    name = Setting(
        optional(kinds.ENVIRONMENT_NAME),
        "The environment's name, of letters, digits, dots, dashes and underscores. Unset, the name in "
        "O(conda_env_file).",
    )
    state = Setting(
        kinds.ENVIRONMENT_STATE,
        "V(present); V(latest), which L(upgrades,docs/how-to/upgrade-an-environment.md) its packages; or V(absent), "
        "which fails while a process uses the environment, and keeps people's own work on disk.",
        default="present",
    )
    root = Setting(
        optional(TEXT),
        "The folder for environments, tools and caches. Unset, C(/opt/gpulab) for root, and otherwise "
        "C(~/.local/share/gpulab).",
    )
    keep = Setting(
        Kind(_generations, "int"),
        "How many L(generations,docs/explanation/environments.md#generations) of an environment stay after a switch.",
        default=2,
    )
    prune = Setting(
        BOOLEAN,
        "Delete the generations beyond O(conda_env_keep) now. In a shared root, old generations are deleted only this "
        "way.",
        default=False,
    )
    shared_root = Setting(
        optional(TEXT),
        "A L(folder that several hosts mount,docs/how-to/give-researchers-an-environment.md#build-once-on-nfs), in "
        "which each environment is built once.",
    )
    modulefiles = Setting(optional(TEXT), "A folder of Lmod's C(MODULEPATH), which gets the module C(gpulab/NAME).")
    python = Setting(kinds.PYTHON_RANGE, "A Python version or range.")
    packages = Setting(TEXTS, "Conda packages.", default=[])
    pip = Setting(kinds.PIP_REQUIREMENTS, "pip requirements.", default=[])
    constraints = Setting(kinds.PIP_REQUIREMENTS, "pip constraints.", default=[])
    channels = Setting(
        TEXTS, "Conda channels to use before conda-forge. Add V(nodefaults) to leave conda-forge out.", default=[]
    )
    file = Setting(
        optional(kinds.FILE_NAME),
        "An environment.yml on the controller. The packages and channels in the other variables are added to the "
        "file's.",
    )
    remote_src = Setting(BOOLEAN, "Look for O(conda_env_file) on the host.", default=False)
    variables = Setting(
        kinds.PROCESS_VARIABLES,
        "Environment variables of the environment. Every user of the host can read them.",
        default={},
    )
    jupyter_kernel = Setting(
        BOOLEAN,
        "Register the environment as the L(Jupyter,docs/how-to/give-researchers-an-environment.md#jupyter) kernel "
        "C(gpulab-NAME).",
        default=False,
    )
    test_command = Setting(
        optional(kinds.SHELL_COMMAND),
        "A shell command that L(must "
        "succeed,docs/how-to/give-researchers-an-environment.md#environments-without-a-framework) in a new build "
        "before it is used.",
    )
    skip_imports = Setting(
        kinds.PACKAGE_NAMES,
        "The packages or modules that the verification does not import, because they cannot be imported by design.",
        default=[],
    )
    environments = Setting(
        unparsed("raw"),
        "L(Several environments,docs/how-to/give-researchers-an-environment.md#environments-without-a-framework). "
        "Leaving one out never deletes it. Each has a C(name), and may have its own C(state), C(python), C(packages), "
        "C(pip), C(constraints), C(channels), C(file), C(remote_src), C(variables), C(jupyter_kernel), C(test_command) "
        "and C(skip_imports) in place of the variable of that name. With V([]), the playbook C(site) builds none.",
    )
    shell_init = Setting(
        optional(BOOLEAN),
        "V(true) makes C(micromamba activate NAME) work, through C(/etc/profile.d/gpulab.sh) under root and "
        "C(~/.bashrc) otherwise. V(false) takes that out again. Unset, no shell file is touched.",
    )
