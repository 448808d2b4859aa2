"""Steers pip in a generation, and in the environments made from it. Run by their Python, from 3.6 on.

The start-up hook calls `find_spec` only for pip's commands install, check and show, so the others see things as they
are. In a personal environment it also calls it for the framework.
"""

import os
import shlex
import sys
import warnings
import zipfile
from importlib import import_module
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any, List

from . import personal_packages
from . import personal_rules as rules

if TYPE_CHECKING:
    from .._contracts.personal_terms import PersonalTerms

_SYSTEM_CERTIFICATES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")


def find_spec(name: str, path: "Any", *, personal: bool) -> "Any":
    if not name.startswith("pip."):
        _check_before_import(rules.read_terms())
        return None
    spec: Any = PathFinder.find_spec(name, path)
    if not (spec and hasattr(spec.loader, "exec_module")):
        return None
    execute = spec.loader.exec_module

    def exec_module(module: "Any") -> None:
        execute(module)
        if module.__name__ == name:  # One loader serves all the modules of a zip file.
            _steer(module, personal=personal)

    spec.loader.exec_module = exec_module
    return spec


def _check_before_import(terms: "PersonalTerms") -> None:
    """Notice what another installer has put over the shared framework or its libraries."""
    folder = rules.folder_of(sys.prefix)
    cure = f"To remove it, run: {rules.command_for(folder, 'update')}"
    for each in personal_packages.in_build(sys.prefix):
        subject = f"{each.name} {each.version} was installed in {folder}, where it hides"
        if rules.is_framework(terms, each.name, each.files()):
            raise ImportError(f"{subject} the {terms['title']} of the shared environment. {cure}")
        if rules.is_library(terms, each.name) and terms["libraries"].get(each.name) != each.version:
            warnings.warn(f"{subject} a GPU library of the shared environment. {cure}", stacklevel=1)


def _steer(command: "Any", *, personal: bool) -> None:
    """Show pip the framework under its other names, and take part in `pip install`."""
    installs = hasattr(command, "InstallCommand") and hasattr(command, "install_given_reqs")
    sys.path.append(rules.shared_file(rules.OTHER_NAMES))
    if personal and installs and rules.SHARED_SITE in sys.path:
        sys.path.insert(sys.path.index(rules.SHARED_SITE), rules.shared_file(rules.WITHOUT_LIBRARIES))
    resources: Any = sys.modules.get("pip._vendor.pkg_resources")
    if resources:  # Before Python 3.11 pip has read the path already.
        resources.working_set = resources.WorkingSet()
    if installs and personal:
        _InPersonal(command).attach()
    elif installs and sys.prefix == sys.base_prefix and not os.access(rules.SHARED_SITE, os.W_OK):
        _InShared(command).attach()


class _Install:
    """One `pip install` into the environment that runs it. Subclasses step in at three moments."""

    def __init__(self, command: "Any") -> None:
        self._command = command
        self._terms = rules.read_terms()
        self._error = import_module("pip._internal.exceptions").InstallationError
        self._goes_elsewhere = False

    def prepare(self, options: "Any", arguments: "List[str]") -> None:
        raise NotImplementedError

    def objection(self, requirements: "List[Any]") -> str:
        """Why these packages, which pip has chosen, must not be installed. Empty if they may."""
        raise NotImplementedError

    def advice(self, error: Exception) -> str:
        """What to add to pip's own error."""
        raise NotImplementedError

    def attach(self) -> None:
        pips_run, pips_install = self._command.InstallCommand.run, self._command.install_given_reqs

        def run(instance: object, options: "Any", arguments: "List[str]") -> object:
            # pip itself installs with --prefix what the build of a source package needs.
            self._goes_elsewhere = bool(options.target_dir or options.prefix_path or options.root_path)
            if self._goes_elsewhere:
                return pips_run(instance, options, arguments)
            self.prepare(options, arguments)
            try:
                return pips_run(instance, options, arguments)
            except self._error as error:
                advice = self.advice(error)
                if not advice or advice in str(error):
                    raise
                raise self._error(f"{error}\n\n{advice}") from error

        def install(requirements: "List[Any]", *arguments: object, **options: object) -> object:
            objection = "" if self._goes_elsewhere or not requirements else self.objection(requirements)
            if objection:
                raise self._error(f"Nothing was installed. {objection}")
            return pips_install(requirements, *arguments, **options)

        self._command.InstallCommand.run, self._command.install_given_reqs = run, install


class _InShared(_Install):
    """For a user who cannot write there. Asking for what is installed already still succeeds."""

    def prepare(self, options: "Any", arguments: "List[str]") -> None:
        options.use_user_site = False  # This environment ignores ~/.local.

    def objection(self, requirements: "List[Any]") -> str:
        link = self._terms["link"]
        shared = link if os.path.realpath(link) == sys.prefix else sys.prefix
        return (
            f"The environment '{self._terms['name']}' is shared, and only its administrator can change it. "
            "To add packages, make a personal environment on top of it, and use its pip:\n\n"
            f"    {shlex.quote(shared)}/bin/{rules.COMMAND} create ~/my-env\n    ~/my-env/bin/pip install PACKAGE\n"
        )

    def advice(self, error: Exception) -> str:
        return self.objection([])


class _InPersonal(_Install):
    def prepare(self, options: "Any", arguments: "List[str]") -> None:
        options.use_user_site = False
        options.constraints = [*options.constraints, f"{sys.prefix}/{rules.OWN_FILES}/constraints.txt"]
        if options.src_dir == f"{sys.prefix}/src":  # A checkout that someone works in must outlive this build.
            options.src_dir = f"{rules.folder_of(sys.prefix)}/src"
        # conda's pip trusts only the certificates that it came with, and so not a site's proxy.
        if not (options.cert or {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"} & set(os.environ)):
            options.cert = next(filter(os.path.isfile, _SYSTEM_CERTIFICATES), None)
        if options.upgrade and any(rules.is_framework(self._terms, rules.project(each)) for each in arguments):
            sys.stderr.write(f"{rules.framework_stays(self._terms)}\n")

    def objection(self, requirements: "List[Any]") -> str:
        """Constraints cannot stop a second copy of the same release, nor a build under a name that we do not know."""
        names = [rules.project(each.name or "") for each in requirements]
        hint = " If you gave --force-reinstall or --ignore-installed for another package, add --no-deps."
        for name, requirement in zip(names, requirements):
            if rules.is_framework(self._terms, name, _files_of_wheel(requirement.local_file_path)):
                return f"pip chose {name}. {rules.framework_stays(self._terms)}{hint}"
        libraries = [name for name in names if rules.is_library(self._terms, name)]
        return rules.libraries_stay(self._terms, libraries) + hint if libraries else ""

    def advice(self, error: Exception) -> str:
        """Explain the constraints in a conflict, which pip calls the user's own."""
        terms = self._terms
        names = sorted({rules.project(each.requirement.name) for each in getattr(error.__cause__, "causes", [])})
        libraries = [name for name in names if rules.is_library(terms, name)]
        with open(f"{sys.prefix}/{rules.OWN_FILES}/constraints.txt", encoding="utf-8") as file:
            limits = [each for each in file.read().splitlines() if rules.project(each) in names]
        if any(rules.is_framework(terms, name) for name in names):
            return rules.framework_stays(terms)
        if libraries:
            return rules.libraries_stay(terms, libraries)
        if not limits:
            return ""
        lift = rules.command_for(rules.folder_of(sys.prefix), "allow", *sorted(set(map(rules.project, limits))))
        ruled_out = [rules.project(each) for each in limits if each.endswith("<0")]
        if ruled_out:
            return f"{rules.parts_come_with_it(terms, ruled_out)} To try the index's at your own risk, run: {lift}"
        return (
            f"A personal environment keeps to {' and '.join(limits)}, so that the shared environment's packages go on "
            f"working. Choose versions that fit. To lift the limit at your own risk, run: {lift}"
        )


def _files_of_wheel(path: "str | None") -> "List[str]":
    if not (path and path.endswith(".whl")):
        return []
    with zipfile.ZipFile(path) as wheel:
        return wheel.namelist()
