"""The syntax of pip's requirements files: continued lines, comments, variables and options."""

from __future__ import annotations

import getopt
import os
import re
import shlex
from dataclasses import dataclass

from ...module_utils._base.errors import StackError
from ...module_utils._base.text import is_secret_name
from . import values

_SHORT = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
    "-C": "--config-settings",
    "-U": "--upgrade",
}
# Today's options, then those that pip once took in a file, or that people copy from its command line.
_LONG = """
    requirement= constraint= editable= hash= index-url= extra-index-url= find-links= no-index trusted-host= no-binary=
    only-binary= prefer-binary pre all-releases= only-final= require-hashes no-require-hashes use-feature=
    config-settings=
    install-option= global-option= allow-external= allow-unverified= allow-all-external no-use-wheel
    process-dependency-links upgrade no-deps no-cache-dir no-build-isolation
""".split()  # noqa: SIM905
_HASH = re.compile(r"\s--hash(?:=|\s+)(\S+)")
_VARIABLE = re.compile(r"\$\{([A-Z0-9_]+)\}")
_LOGIN_FROM_VARIABLES = re.compile(r"(?<=://)(?=[^/\s@]*\$\{)[^/\s@]*@")
_VERSIONS = re.compile(r"([<>=!~]{0,2}v?\d{1,4}(\.(\d{1,4}|\*))+((a|b|rc|\.post|\.dev)\d+)?(,|$))+")


@dataclass(frozen=True)
class PipLine:
    requirement: str  # Empty on a line of options.
    options: dict[str, list[str]]  # The values of each, by its long name.


def joined(text: str) -> list[str]:
    """The lines, with those that end in a backslash joined to the next. As in pip, a comment is not continued."""
    lines = ("" if line.lstrip().startswith("#") else line for line in text.splitlines())
    return "".join(line.rstrip("\\") if line.endswith("\\") else f"{line}\n" for line in lines).splitlines()


def uncommented(line: str) -> str:
    return re.sub(r"(^|\s)#.*", "", line).strip()


def has_login_from_variables(line: str) -> bool:
    return bool(_LOGIN_FROM_VARIABLES.search(line))


def expanded(text: str) -> str:
    """Fill in each ${VARIABLE} of the controller that holds a version or a folder, and drop logins made of variables.

    Any other value could be a credential, and a requirement is shown in the plan and stored on hosts and in locks.
    """

    def filled(found: re.Match[str]) -> str:
        value = "" if is_secret_name(found.group(1)) else os.environ.get(found.group(1), "")
        return value if _VERSIONS.fullmatch(value) or os.path.isdir(value) else found.group()

    return _VARIABLE.sub(filled, _LOGIN_FROM_VARIABLES.sub("", text))


def require_expanded(text: str, where: str) -> str:
    if found := _VARIABLE.search(text):
        raise StackError(
            f"{where} uses {found.group()}, which holds neither a version nor a folder on the controller. Nothing else "
            "is filled in, since it could be a credential. Set the variable, or write its value into the file. "
            "A login belongs in the host's ~/.netrc."
        )
    return text


def parse(line: str, where: str) -> PipLine:
    """As in pip, the options begin at the first word with a dash, and are split as a shell would."""
    hashes = _HASH.findall(f" {line}")  # A line may have hundreds, and they need no shell's rules.
    requirement, *rest = re.split(r"\s(?=-)", _HASH.sub("", f" {line}"), maxsplit=1)
    try:
        pairs, words = getopt.gnu_getopt(shlex.split("".join(rest)), "r:c:e:i:f:C:U", _LONG)
    except ValueError:
        raise StackError(f"{where} has an option with an unclosed quote or a trailing backslash. Correct it.") from None
    except getopt.GetoptError as error:
        raise StackError(f"{where} has a line that pip would not read ({values.shown(error)}). Correct it.") from None
    options = {"--hash": hashes} if hashes else {}
    for name, value in pairs:
        options.setdefault(_SHORT.get(name, name), []).append(value.removeprefix("="))
    if words:  # They continue a path that has spaces, or a marker.
        takers = [name for name in ("--requirement", "--constraint", "--editable") if name in options]
        if not takers:
            raise StackError(f"{where} has '{values.shown(words[0])}' after an option. Give it a line of its own.")
        options[takers[0]][0] = " ".join([options[takers[0]][0], *words])
    return PipLine(requirement.strip(), options)
