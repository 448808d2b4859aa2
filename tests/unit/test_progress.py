"""How steps are measured, and how they are laid out."""

import itertools
import os
import random
import socket
import sys
import threading

import pytest

from plugins.module_utils._base import process, progress, traffic
from plugins.module_utils._base.printable import printable
from plugins.module_utils._base.progress import Amount, StepState
from plugins.module_utils._base.sysroot import Sysroot
from plugins.module_utils._envs.container import pulling
from plugins.module_utils._packages import apt_progress
from plugins.module_utils._system import kmod
from plugins.plugin_utils._terminal import overhearing
from plugins.plugin_utils._terminal.board import Board
from plugins.plugin_utils._terminal.columns import columns
from plugins.plugin_utils._terminal.host_activity import QUIET_SECONDS
from plugins.plugin_utils._terminal.news import Narrator
from plugins.plugin_utils._terminal.transcript import Transcript

PIECES = ("gpu-01", "数据", "e\u0301", "\x1b[2J", "\x9b", "\r", "\n", "\u202e", "\udce9", " ", "x" * 90)


def test_a_quick_step_is_neither_measured_nor_mentioned(capfd):
    measured = []
    with progress.told([]), progress.step("quick", lambda: measured.append(1)):
        pass
    assert (measured, capfd.readouterr().out) == ([], "")


def test_a_measure_that_fails_leaves_the_name_of_the_innermost_step():
    with progress.step("outer"):
        with progress.step("inner", lambda: 1 / 0):
            assert progress.current() == StepState("inner")
        assert progress.current() == StepState("outer")
    assert progress.current() == StepState()


def test_under_no_log_nothing_of_a_step_is_told(capsys):
    loud, quiet = (Narrator("gpu-01", "Build", no_log=each) for each in (False, True))
    quiet.announce("a private name")
    quiet.doing("a private name")
    with progress.step("fetching https://me:hush@mirror.example/a"):
        assert (loud._look().text, quiet._look().text) == ("fetching https://****@mirror.example/a", "")
    assert capsys.readouterr().out == ""


def test_a_broken_channel_does_not_stop_the_work():
    tries = threading.Semaphore(0)

    def tell(_):
        tries.release()
        raise BrokenPipeError

    with progress.watched(progress.current, tell):
        assert [tries.acquire(timeout=60) for _ in range(2)] == [True, True]


def test_a_crashed_modules_message_has_no_progress_lines():
    assert overhearing.without_steps(f'{progress.MARK}["a", [0, 0, "bytes", ""]]\r\nTraceback\r\n') == "Traceback\r\n"


def seen_while_running(code, measure, is_enough):
    """The first amount that is enough, while a program runs that never ends by itself."""
    with progress.step("running", measure):
        seen = []

        def until():
            seen.append(progress.current().amount)
            return is_enough(seen[-1])

        process.run([sys.executable, "-uc", f"{code}\nimport time; time.sleep(300)"], timeout=60, until=until)
    return seen[-1]


def test_a_download_counts_the_bytes_of_our_programs_alone():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()) as other,
        server.accept()[0] as to_other,
    ):
        to_other.sendall(bytes(999))
        other.recv(999)

        def serve():
            with server.accept()[0] as connection:
                connection.sendall(bytes(3 * 10**6))
                connection.recv(1)

        threading.Thread(target=serve, daemon=True).start()
        code = f"import socket; s = socket.create_connection({server.getsockname()}); s.makefile('rb').read()"
        amount = seen_while_running(code, traffic.downloaded(10**7), lambda each: each.done >= 3 * 10**6)
    assert amount == Amount(3 * 10**6, 10**7)


def test_a_pull_counts_layers_from_what_docker_prints():
    lines = "a: Pulling from b", *(f"{each * 12}: Pulling fs layer" for each in "abc"), f"{'a' * 12}: Pull complete"
    code = f"print({os.linesep.join(lines)!r})"
    assert seen_while_running(code, pulling._layers, lambda each: each.total) == Amount(1, 3, "layers")


def test_a_kernel_modules_files_are_counted_while_its_log_grows(tmp_path):
    log = tmp_path / "var/lib/dkms/nvidia/580.1/build/make.log"
    log.parent.mkdir(parents=True)
    log.write_text("make: Entering\n  CC [M]  nv.o\n  CC [M]  nv-pci.o\n")
    assert kmod.compiling(Sysroot(tmp_path)) == Amount(2, 0, "files", "compiling the module nvidia")
    os.utime(log, (0, 0))
    assert kmod.compiling(Sysroot(tmp_path)) is None


APT = """Reading state information...
0 upgraded, 2 newly installed, 0 to remove and 0 not upgraded.
Need to get 387 kB of archives.
Fetched 387 kB in 0s (2293 kB/s)
Preparing to unpack .../libjq1_1.6-2.1+deb12u2_amd64.deb ...
Unpacking libjq1:amd64 (1.6-2.1+deb12u2) ...
Unpacking jq (1.6-2.1+deb12u2) ...
Setting up libjq1:amd64 (1.6-2.1+deb12u2) ...
Setting up jq (1.6-2.1+deb12u2) ...
Processing triggers for libc-bin (2.36-9+deb12u14) ...
"""


@pytest.mark.parametrize(
    ("up_to", "amount"),
    [
        ("0 upgraded", Amount()),
        ("Fetched", Amount(1000, 387_000)),
        ("Setting up libjq1", Amount(1, 2, "packages", "unpacking jq")),
        ("Setting up jq", Amount(0, 2, "packages", "setting up libjq1:amd64")),
        ("the end", Amount(2, 2, "packages", "processing triggers for libc-bin")),
    ],
)
def test_apts_progress_is_read_from_its_output(up_to, amount):
    assert apt_progress.amount(APT.partition(up_to)[0], 1000) == amount


def test_rows_fit_any_window_and_hold_no_control_character():
    draw = random.Random(21)

    def text():
        return "".join(draw.choices(PIECES, k=draw.randrange(4)))

    for _ in range(200):
        board, width, height = Board(), draw.randrange(1, 200), draw.randrange(1, 60)
        for number in range(draw.choice([1, 3, 50, 500])):
            host = f"{text()}{number}"
            board.begin(host, "Build", 0, ours=True)
            if number < 15:
                amount = Amount(
                    draw.randrange(10**10), draw.choice([0, 7, 10**9]), draw.choice(["bytes", text()]), text()
                )
                board.update(host, StepState(text(), amount), 0)
        rows = board.rows(draw.randrange(10**5), width, height)
        assert len(rows) < max(height - 1, 1)
        assert [row for row in rows if columns(row) >= width or printable(row) != row or "\n" in row] == []


@pytest.mark.parametrize("hosts", [1, 3, 500])
def test_a_log_is_neither_silent_for_30_seconds_nor_flooded(hosts):
    board, lines = Board(), {}
    for number in range(hosts):
        board.begin(f"gpu-{number}", "Build", 0, ours=True)
    for second in range(1, 600):
        board.update("gpu-0", StepState("downloading", Amount(second * 10**6, 10**9)), second)
        lines[second] = board.log_lines(second)
    times = [0, *(second for second in lines if lines[second]), 600]
    assert max(later - earlier for earlier, later in itertools.pairwise(times)) < 30
    assert sum(map(len, lines.values())) <= 4 * 600 / 24


def test_only_a_known_total_gets_a_bar():
    board = Board()
    board.begin("gpu-01", "Build", 0, ours=True)
    rows = []
    for amount in (Amount(), Amount(52 * 10**6), Amount(52 * 10**6, 208 * 10**6)):
        board.update("gpu-01", StepState("downloading", amount), 0)
        rows += [" ".join(row.split()) for row in board.rows(65, 80, 24)]
    figures = ["", " 52 MB", " [#####---------------] 52 MB of 208 MB"]
    assert rows == [f"gpu-01 downloading{each} 1:05" for each in figures]


def test_a_slow_measure_cannot_keep_a_log_silent_for_30_seconds():
    assert QUIET_SECONDS + progress._LONGEST_PAUSE < 30


def test_a_task_with_the_name_of_the_one_before_counts_its_hosts_anew():
    board = Board()
    for host in "abc":
        board.begin(host, "Plan", 0, ours=True)
        board.end(host)
    board.begin("a", "Plan", 0, ours=True)
    assert board.rows(0, 80, 24)[0] == "0 of 3 hosts done, 1 running: Plan"


def test_a_host_that_says_a_thing_again_is_not_counted_as_another(capsys):
    transcript = Transcript()
    for host in "abab":
        transcript.note(host, "rebooting")
    transcript.catch_up()
    assert capsys.readouterr().out.splitlines() == ["[a] rebooting", "[a] rebooting", "[b] rebooting"]


def test_a_report_that_fails_does_not_cost_the_failure_that_it_was_to_tell(capsys):
    transcript = Transcript()
    for message in ("The disk is full.", "The report crashed."):
        transcript.withhold("a", message)
    transcript.conclude(lambda host: True)
    assert capsys.readouterr().out == "a: FAILED\n  The disk is full.\na: FAILED\n  The report crashed.\n"
