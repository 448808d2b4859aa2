"""A command in a real terminal: a window of a private tmux."""

import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from tools import bootstrap

ENDED = "[ended with status "
_PATIENCE_SECONDS = 600


class Window:
    def __init__(self, command, env, width=100, height=24, cwd=None):
        self._folder = tempfile.TemporaryDirectory()  # A socket's path must be short.
        program = shutil.which("tmux") or bootstrap.environment("3.13", [], ["tmux"]) / "bin/tmux"
        self._tmux = [program, "-u", "-f", "/dev/null", "-S", f"{self._folder.name}/socket"]
        script = f'trap : INT; {shlex.join(map(str, command))}; echo "{ENDED}$?]"; exec cat'
        plain = {name: value for name, value in env.items() if name not in ("CI", "TMUX", "ANSIBLE_FORCE_COLOR")}
        start = ["new-session", "-d", "-x", str(width), "-y", str(height), "sh", "-c", script]
        subprocess.run([*self._tmux, *start], env=plain, cwd=cwd, check=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.ask("kill-server")
        self._folder.cleanup()

    def ask(self, *command):
        return subprocess.run([*self._tmux, *command], capture_output=True, text=True, check=True).stdout

    def signal(self, number):
        """Send it to the command alone."""
        shell = self.ask("display-message", "-p", "#{pane_pid}").strip()
        os.kill(int(Path(f"/proc/{shell}/task/{shell}/children").read_text()), number)

    def text(self, *options):
        """The screen, after all that has scrolled off it. The option -e adds the colours."""
        return self.ask("capture-pane", "-p", "-S", "-", *options).rstrip()

    def wait_for(self, *phrases):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            text = self.text()
            if all(each in text for each in phrases):
                return text
            assert ENDED not in text, text
            assert time.monotonic() < deadline, text
            time.sleep(0.2)

    def left(self):
        """What the command leaves on the screen, with wrapped lines joined."""
        self.wait_for(ENDED)
        return "\n".join(line.rstrip() for line in self.text("-J").splitlines())
