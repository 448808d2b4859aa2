"""uninstall removes all of ours from a root, and nothing of anyone else's."""

import contextlib
import os
import random
import subprocess
import time
from unittest.mock import Mock

import pytest
from ansible import context
from ansible.errors import AnsibleError

from plugins.lookup import _targets as targets
from plugins.module_utils._base import stored
from plugins.module_utils._base.errors import StackError
from plugins.module_utils._base.file_lock import locked
from plugins.module_utils._envs import history, inventory, jupyter_kernel, network_folder, tools
from plugins.module_utils._envs.generation import Generation
from plugins.module_utils._envs.jupyter_kernel import JupyterKernel
from plugins.module_utils._envs.layout import Layout
from plugins.module_utils._envs.recipe import Recipe
from plugins.module_utils._status import known_roots
from plugins.module_utils._uninstall import deleting, host_removal, shell_hooks
from plugins.module_utils._uninstall.root_removal import RootRemoval
from plugins.module_utils._uninstall.tally import Tally
from tools import quickstart

BUILD = "source-builds/2.20.0-py3.12-cpu-0123456789ab"
UV = f"tools/uv-{tools.VERSIONS['uv']}"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="it gives files to another user")


def write(file, text=""):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


def install(root, name="lab"):
    layout = Layout.at(str(root))
    with layout.changing():
        target = Generation(layout, name, 1)
        target.workspace.mkdir(parents=True)
        write(target.prefix / "bin/tool")
        target.records.mkdir()
        inventory.take(target)
        target.finish(Recipe(), {"conda": [], "pip": []}, time.time())
        target.switch_to()
        history.note(layout, name, 1, rollback=False)
        stored.save(layout.host_state / "gpus.json", {"gpus": []})
    for path in (f"{UV}/uv", "cache/uv/a/b", "cache/conda/pkgs/c", f"{BUILD}/build.log"):
        write(root / path)
    return target


def uninstall(root):
    """Both passes, as on a host. Returns the last."""
    for act in (False, True):
        tally = Tally(act)
        removal = RootRemoval(Layout.at(str(root)), None, tally)
        if root.is_dir() and removal.is_there():
            removal.perform()
        if tally.obstacles:
            break
    return tally


def files(top):
    return sorted(str(each.relative_to(top)) for each in top.rglob("*") if not each.is_dir() or each.is_symlink())


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "gpulab"


def test_finished_and_unfinished_builds_go_with_the_root(root):
    install(root)
    Generation(Layout.at(str(root)), "new", 1).workspace.mkdir(parents=True)
    assert len(uninstall(root).going) == 4
    assert not root.exists()


def test_only_our_environments_leave_condas_list(root, home):
    listed = write(home / ".conda/environments.txt", f"/unmounted/mine\n{install(root).prefix}\n")
    uninstall(root)
    assert listed.read_text() == "/unmounted/mine\n"


def test_a_root_that_the_settings_no_longer_name_is_found_by_its_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    layout = Layout(tmp_path / "größer")
    layout.root.mkdir()
    JupyterKernel(layout, "lab").set(wanted=True)
    assert layout in known_roots.find(None)[0]


THEIRS = [
    *("notes.txt", "envs/mine/bin/python", "generations/lab/7/x", "tools/mine", f"{UV}/config"),
    *("history/lab/mine.json", "state/x.json", "cache/mine", "cache/conda/envs/mine/x", "venv-links/x"),
    *("wheels/0123456789abcdef/mine.whl", f"{BUILD}/notes", "source-builds/mine/x"),
]


@pytest.mark.parametrize("path", THEIRS)
def test_a_file_in_our_root_stops_it_before_any_change(root, path):
    install(root)
    write(root / path, "{}")
    before = files(root)
    (obstacle,) = uninstall(root).obstacles
    assert f"{root}/{path.split('/')[0]}" in obstacle
    assert files(root) == before


def test_in_a_folder_with_other_uses_exactly_the_others_files_stay(tmp_path):
    install(tmp_path / "data")
    for path in THEIRS:
        write(tmp_path / "data" / path, "{}")
    assert uninstall(tmp_path / "data").obstacles == []
    assert files(tmp_path / "data") == sorted(THEIRS)
    assert uninstall(tmp_path / "data").going == []


def test_links_to_a_larger_disk_are_followed_and_stay(root, tmp_path):
    for name in ("generations", "cache"):
        (tmp_path / "disk" / name).mkdir(parents=True)
        root.mkdir(exist_ok=True)
        (root / name).symlink_to(tmp_path / "disk" / name)
    install(root)
    assert uninstall(root).obstacles == []
    assert (files(tmp_path / "disk"), files(root)) == ([], ["cache", "generations"])


def test_a_link_from_the_cache_to_someones_conda_is_not_followed(tmp_path):
    data, theirs = tmp_path / "data", write(tmp_path / "conda/bin/conda")
    install(data)
    (data / "cache/conda").rename(tmp_path / "elsewhere")
    (data / "cache/conda").symlink_to(tmp_path / "conda")
    assert uninstall(data).obstacles == []
    assert (theirs.exists(), files(data)) == (True, ["cache/conda"])


def test_someones_own_uv_in_a_folder_with_other_uses_stays(tmp_path, root):
    own = write(tmp_path / "never-used" / UV / "uv")
    assert (uninstall(tmp_path / "never-used").going, own.exists()) == ([], True)
    for folder in (tmp_path / "data", root):
        install(folder)
        write(folder / "tools/uv-0.1.0/uv")
        uninstall(folder)
    assert (files(tmp_path / "data"), root.exists()) == (["tools/uv-0.1.0/uv"], False)


@pytest.mark.parametrize(
    ("folder", "stops"),
    [("cache/conda/pkgs", True), ("cache/uv/a", True), ("generations/lab/1/bin", True), (f"{BUILD}/work", True)]
    + [(each, False) for each in (".", "cache", "generations")],
)
def test_it_deletes_nothing_on_a_file_system_that_is_mounted_inside_ours(root, monkeypatch, folder, stops):
    install(root)
    before, mounts = files(root), network_folder.mount_points()
    assert "/proc" in map(str, mounts)
    monkeypatch.setattr(network_folder, "mount_points", lambda: [*mounts, root / folder])
    (root / folder).mkdir(exist_ok=True)
    assert [f"mounted at {root / folder}," in each for each in uninstall(root).obstacles] == [True] * stops
    assert files(root) == (before if stops else [])


def on_the_host(monkeypatch, root=None, build_folder=None):
    """The whole removal. It is kept from the machine's own roots, hooks and system software."""
    monkeypatch.setattr(known_roots, "find", lambda given: ([Layout.at(given)] if given else [], []))
    monkeypatch.setattr(host_removal.system_removal, "is_there", lambda: False)
    monkeypatch.setattr(shell_hooks, "remove", Mock())
    monkeypatch.setattr(host_removal.temporary, "sweep", Mock())
    request = {"step": "finish", "root": root, "modulefiles": None, "build_folder": build_folder, "drivers": False}
    return host_removal.perform(request, {}, act=True)


def test_only_the_builds_go_from_a_build_folder_that_is_open_to_all(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    for path in (f"{BUILD}/build.log", f"{UV}/uv"):
        write(scratch / path)
    (scratch / "cache").mkdir()
    scratch.chmod(0o1777)
    assert on_the_host(monkeypatch, build_folder=str(scratch))["problem"] == ""
    assert (files(scratch), sorted(os.listdir(scratch))) == ([f"{UV}/uv"], ["cache", "tools"])


@as_root
def test_what_a_user_installed_in_a_folder_of_roots_stays(root, monkeypatch):
    install(root)
    os.chown(root / ".lock", 1234, 1234)
    before, answer = files(root), on_the_host(monkeypatch, str(root))
    assert (answer["going"], files(root)) == ([], before)
    assert "another user installed it" in answer["staying"][0]


@as_root
def test_root_leaves_condas_list_in_a_users_home(root, home):
    listed = write(home / ".conda/environments.txt", f"{root}/generations/lab/1\n")
    os.chown(home, 1234, 1234)
    deleting.unregister([root])
    assert listed.exists()


def test_the_lines_after_a_hook_that_has_lost_its_end_stay(home, monkeypatch):
    own = "# BEGIN gpulab.stack\nalias mine=ls\n"
    file = write(home / ".bashrc", f"{own}# BEGIN gpulab.stack\nhook\n# END gpulab.stack\nlast\n")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    shell_hooks.remove(Tally(act=True))
    assert file.read_text() == f"{own}last\n"


def test_a_job_and_a_running_build_are_named_together(root):
    with subprocess.Popen(["sleep", "60"], cwd=install(root).prefix) as job, locked(root / BUILD / "lock"):
        found = " ".join(uninstall(root).obstacles)
        job.kill()
    assert f"in use by process {job.pid} ('sleep'" in found
    assert f"running in {root / BUILD}" in found


def test_work_that_appears_after_the_look_is_kept(root):
    mine = write(install(root).prefix / "mine")
    with pytest.raises(StackError, match="someone added or edited mine"):
        RootRemoval(Layout.at(str(root)), None, Tally(act=True)).perform()
    assert mine.exists()


@pytest.mark.parametrize("seed", range(12))
def test_a_removal_that_is_killed_at_any_deletion_is_finished_by_the_next(root, monkeypatch, seed):
    install(root)
    left = [random.Random(seed).randrange(4) + 4 * seed]

    def counted(delete):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] == -1:
                raise KeyboardInterrupt
            return delete(*arguments, **options)

        return call

    monkeypatch.setattr(os, "unlink", counted(os.unlink))
    monkeypatch.setattr(os, "rmdir", counted(os.rmdir))
    with contextlib.suppress(KeyboardInterrupt):
        uninstall(root)
    left[0] = -2
    assert uninstall(root).obstacles == []
    assert not root.exists()


def test_a_root_in_a_home_on_a_file_server_goes_with_the_last_host(root, monkeypatch):
    target = install(root)
    stored.save(target.records / "verified-other-1.json", {})
    monkeypatch.setattr(network_folder, "is_remote", lambda path: True)
    assert uninstall(root).staying == [f"{root} stays, because other hosts still use it: other-1."]
    assert target.is_current
    assert uninstall(root).going == []
    monkeypatch.setattr(os, "uname", lambda: Mock(nodename="other-1"))
    uninstall(root)
    assert not root.exists()


def test_the_host_that_exports_a_root_leaves_it_to_the_others(tmp_path, monkeypatch):
    target = install(tmp_path / "homes/gpulab")
    stored.save(target.records / "verified-node1.json", {})
    (tmp_path / "as exported").symlink_to(tmp_path / "homes")
    table = write(tmp_path / "etab", f"/gone\t*(ro)\n{tmp_path}/as\\040exported\t10.0.0.0/24(rw,sync)\n")
    monkeypatch.setattr(network_folder, "_EXPORTS", str(table))
    monkeypatch.setattr(jupyter_kernel, "_folder", lambda: tmp_path / "kernels")
    (kernel := JupyterKernel(target.layout, "lab")).set(wanted=True)
    assert "other hosts still use it: node1" in uninstall(target.layout.root).staying[0]
    assert (target.is_current, target.record != {}, kernel.exists()) == (True, True, os.geteuid() != 0)
    assert not network_folder.is_shared(tmp_path)


def test_on_a_local_disk_another_hosts_records_are_those_of_an_earlier_name(root):
    install(root)
    stored.save(root / "state/builder/gpus.json", {})
    uninstall(root)
    assert not root.exists()


def selected(monkeypatch, limit=None, **variables):
    monkeypatch.setattr(context, "CLIARGS", {"subset": limit})
    lookup = targets.LookupModule(templar=Mock(template=lambda value: value))
    return lookup.run([], {"groups": {"all": ["a", "b"], "gpus": ["a"]}, **variables}, unnamed_limit=0)


@pytest.mark.parametrize("pattern", ["", " ", ",", ":", "!a", "!typo", ",!a"])
def test_a_pattern_without_a_name_does_not_mean_all_hosts(monkeypatch, pattern):
    with pytest.raises(AnsibleError, match=r"you have not named|selects no host"):
        selected(monkeypatch, pattern)
    with pytest.raises(AnsibleError, match=r"you have not named|selects no host"):
        selected(monkeypatch, gpu_host_targets=pattern)


@pytest.mark.parametrize("pattern", ["a", "gpus", "all", "all,!a", "&gpus"])
def test_hosts_are_named_by_a_limit_or_by_the_targets(monkeypatch, pattern):
    assert (selected(monkeypatch, pattern), selected(monkeypatch, gpu_host_targets=pattern)) == (["all"], [pattern])


def test_a_file_of_hosts_must_name_one(monkeypatch, tmp_path):
    assert selected(monkeypatch, f"@{write(tmp_path / 'one', 'a')}") == ["all"]
    with pytest.raises(AnsibleError, match="2 hosts that you have not named"):
        selected(monkeypatch, f"@{write(tmp_path / 'empty')}")


@pytest.mark.parametrize(("arguments", "named"), [([], True), (["-i", "hosts.ini"], False)])
def test_the_quick_start_names_only_this_machine(monkeypatch, tmp_path, arguments, named):
    monkeypatch.setattr(quickstart.bootstrap, "environment", lambda *given: tmp_path)
    monkeypatch.setattr(quickstart.bootstrap, "ansible_variables", lambda prefix: {})
    monkeypatch.setattr(os, "execve", started := Mock())
    quickstart.main(["uninstall", *arguments])
    assert ("--limit=localhost" in started.call_args.args[1]) == named


def test_the_quick_start_does_not_take_one_framework_for_everything():
    with pytest.raises(StackError, match="pytorch_state=absent"):
        quickstart.translated(["uninstall", "torch"])
