"""Checks a command line with its own program's parser, and the settings that it gives."""

import json
import re
import shlex
from pathlib import Path

import yaml
from ansible.cli.adhoc import AdHocCLI
from ansible.cli.doc import DocCLI
from ansible.cli.galaxy import GalaxyCLI
from ansible.cli.playbook import PlaybookCLI
from ansible.parsing.splitter import parse_kv

from plugins.module_utils._in_env import personal_command
from tests.manual import plays, settings
from tests.manual.pages import ROOT
from tools import check as checks
from tools import prove, quickstart

PLAYBOOKS = {file.stem for file in ROOT.glob("playbooks/*.yml")}
# Other people's programs: the test that runs the same, or the code that names the file, and what they must share.
_RUN_BY = {
    "conda create": ("tests/hosts/test_locks.py", "explicit.txt"),
    "uv pip install": ("tests/hosts/test_locks.py", "pylock.toml"),
    "git add": ("plugins/plugin_utils/_lock/file.py", "gpulab.lock"),
    "/opt/gpulab/envs/tensorflow/bin/jupyter-lab": ("molecule/drivers/tests/test_containers.py", "jupyter-lab"),
    "~/.local/share/gpulab/envs/tensorflow/bin/python": ("tests/hosts/test_quickstart.py", "import tensorflow"),
    "~/thesis/bin/pip install": ("tests/hosts/test_personal.py", "thesis/bin/pip install"),
    "~/thesis/bin/python": ("tests/hosts/test_personal_pip.py", "/bin/python"),
}


def check_script(text):
    for line in text.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words:
            check(words)


def check(words):
    while re.match(r"[A-Z_]+=", words[0]):  # A variable for the command.
        words = words[1:]
    program, *arguments = words[1:] if words[0] == "python3" else words
    known = _personal if program.endswith("/bin/gpulab-personal") else _PROGRAMS.get(program.removeprefix("tools/"))
    if known:
        known(arguments)
        return
    line = " ".join(words)
    test, shared = next((each for start, each in _RUN_BY.items() if line.startswith(start)), (None, None))
    assert test, f"No check knows the command: {line}"
    assert shared in line
    assert shared in (ROOT / test).read_text()


def check_span(span):
    """Prose may shorten a command to its playbook or its options, and has placeholders. Other text is no command."""
    first, _, rest = span.removeprefix("python3 ").partition(" ")
    if (first in PLAYBOOKS and rest.startswith("-")) or (first == "-e" and re.match(r"\w+_\w+=", rest)):
        span = f"quickstart.py {span}"
    elif not (rest and first.removeprefix("tools/") in _PROGRAMS):
        return
    check([word for word in shlex.split(span) if not re.fullmatch(r"\[.*\]|[A-Z]+", word)])


def _parsed(kind, program, arguments):
    cli = kind([program, *arguments])
    cli.init_parser()
    try:
        return cli.parser.parse_args(cli.args[1:])
    except SystemExit:
        raise AssertionError(f"{program} refuses {arguments}") from None


def _playbook(arguments):
    options, given = _parsed(PlaybookCLI, "ansible-playbook", arguments), {}
    for name in options.args:
        assert name.endswith(".yml") or name in {f"gpulab.stack.{each}" for each in PLAYBOOKS}
    for each in options.extra_vars:
        text = (ROOT / "examples/ci" / Path(each[1:]).name).read_text() if each.startswith("@") else each
        given |= yaml.safe_load(text) if each.startswith(("@", "{")) else parse_kv(text)
    settings.check(given)


def _quickstart(arguments):
    _playbook(quickstart.translated(arguments))


def _checks(arguments):
    assert {*arguments[:1]} <= {*checks.STAGES}


def _ad_hoc(arguments):
    options = _parsed(AdHocCLI, "ansible", arguments)
    text = options.module_args or ""
    plays.check_task({options.module_name: json.loads(text) if text.startswith("{") else parse_kv(text)}, {})


def _python(arguments):
    assert arguments[0] == "-m"
    assert (ROOT / f"{arguments[1].replace('.', '/')}.py").is_file()


def _personal(arguments):
    try:
        personal_command.parser().parse_args(arguments)
    except SystemExit:
        raise AssertionError(f"gpulab-personal refuses {arguments}") from None


def _prove(arguments):
    try:
        prove.parser().parse_args(arguments)
    except SystemExit:
        raise AssertionError(f"prove.py refuses {arguments}") from None


def _tunnel(arguments):
    assert re.fullmatch(r"-L (\d+):127\.0\.0\.1:\1 [\w-]+", " ".join(arguments))


_PROGRAMS = {
    "ansible-playbook": _playbook,
    "ansible": _ad_hoc,
    "ansible-doc": lambda arguments: _parsed(DocCLI, "ansible-doc", arguments),
    "ansible-galaxy": lambda arguments: _parsed(GalaxyCLI, "ansible-galaxy", arguments),
    "quickstart.py": _quickstart,
    "check.py": _checks,
    "prove.py": _prove,
    "python": _python,
    "ssh": _tunnel,
}
