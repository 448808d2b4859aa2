"""Takes one root off a host: its environments, and then all that served them."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path

from .._base.errors import StackError
from .._base.text import count
from .._envs import generation, history, network_folder, pruning, venvs
from .._envs.container import added_images, inside
from .._envs.environment import Environment, Upkeep
from .._envs.generation import Generation
from .._envs.jupyter_kernel import JupyterKernel
from .._envs.layout import Layout
from .._envs.modulefile import Modulefile
from .._envs.pruning import some
from .._tensorflow_build import build_steps, workspace
from .deleting import delete, remove_if_empty, unregister
from .ours_and_theirs import RootContents, is_our_lock
from .tally import Tally


class RootRemoval:
    def __init__(self, layout: Layout, modulefiles: str | None, tally: Tally) -> None:
        self._layout, self._modulefiles, self._tally = layout, modulefiles, tally
        self._root, self._host = layout.root, os.uname().nodename
        self._builds = layout.root / "source-builds"
        # A root with another name may be a folder that was there before us, and that has other uses.
        self._is_all_ours = layout.root.name == "gpulab"

    def is_there(self) -> bool:
        """Whether it holds anything of ours. The lock goes last, so it also shows an interrupted removal."""
        is_emptied = self._is_all_ours and self._is_removable() and not os.listdir(self._root)
        signs = (is_emptied, is_our_lock(self._root / ".lock"), self._names(), self._has_builds())
        tools = self._root / "tools"
        return any(signs) or any(
            self._is_all_ours or tools not in each.parents for each in self._contents(self._root).ours
        )

    def perform(self) -> bool:
        """Return whether the root stays for other hosts."""
        if self._layout.shared and not self._layout.shared.is_dir():
            raise StackError(
                f"The environments of {self._root} are in {self._layout.shared}, which is not there. Mount it. "
                f"If it is gone for good, delete {self._root} yourself."
            )
        problem = self._layout.problem()
        if problem:
            raise StackError(problem)
        if self._sharers_of_the_root() and self._leave_the_root():
            return True
        self._remove_environments()
        self._remove_builds()
        self._remove_images()
        if self._layout.shared:
            self._leave_the_store(self._layout.shared)
        self._remove_the_root()
        return False

    def remove_only_builds(self) -> None:
        """For tensorflow_build_folder, which is no root and may be open to all, as /scratch is."""
        if os.path.isdir(self._builds) and self._builds.stat().st_uid == os.geteuid() and self._has_builds():
            self._require_no_mounts(self._build_paths())
            self._remove_builds()
            remove_if_empty([self._root] if self._tally.act and self._is_all_ours and self._is_removable() else [])

    def _sharers_of_the_root(self) -> list[str]:
        """The other hosts that have records in the root. If no other host can see it, they are our earlier names."""
        if not network_folder.is_shared(self._root):
            return []
        passes = self._root.glob("generations/*/*/.gpulab/verified-*.json")
        names = {*(each.name for each in self._root.glob("state/*")), *(each.stem.partition("-")[2] for each in passes)}
        return sorted(names - {self._host})

    def _leave_the_root(self) -> bool:
        """Delete this host's records. Return whether other hosts still have some, so that the last one removes all."""
        layout, others = self._layout, self._sharers_of_the_root()
        state = [each for each in RootContents(self._root, layout.cache).ours if layout.host_state in each.parents]
        records = [*state, *self._root.glob(f"generations/*/*/.gpulab/verified-{self._host}.json")]
        if records and self._tally.goes(f"this host's records in {self._root}"):
            self._remove_images()
            with layout.changing():
                with layout.in_store():
                    for name in self._names() if layout.shared else ():
                        history.forget(layout, name)
                delete(records)
                remove_if_empty([layout.host_state, *layout.host_state.glob("*")])
                others = self._sharers_of_the_root()
        if others:
            self._remove_system_kernels()
            self._stays_for(self._root, others)
        return bool(others)

    def _remove_system_kernels(self) -> None:
        """Root's Jupyter kernels are on the host's own disk. A user's are in the home folder that hosts share."""
        for kernel in (JupyterKernel(self._layout, name) for name in self._names() if os.geteuid() == 0):
            if kernel.exists() and self._tally.goes(f"the Jupyter kernel {kernel.name}"):
                kernel.set(wanted=False)

    def _stays_for(self, folder: Path, hosts: list[str]) -> None:
        self._tally.staying.append(f"{folder} stays, because other hosts still use it: {some(hosts)}.")

    def _sharers_of_the_store(self) -> list[str]:
        claims = self._layout.shared.glob("history/*/*.json") if self._layout.shared else ()
        return sorted({each.stem for each in claims} - {self._host})

    def _names(self) -> list[str]:
        """The environments that this host has or uses, also those of which only a link is left."""
        layout = self._layout
        links = (each for each in self._root.glob("envs/*") if each.is_symlink())
        top = layout.store / "generations"
        names = {each.name for each in links if each.resolve().parent == (top / each.name).resolve()}
        if layout.shared:
            return sorted(names.union(each.parent.name for each in layout.shared.glob(f"history/*/{self._host}.json")))
        return sorted(names.union(layout.environment_names()))

    def _generations(self) -> list[Generation]:
        return [each for name in self._layout.environment_names() for each in generation.every(self._layout, name)]

    def _remove_environments(self) -> None:
        layout, tally, is_last = self._layout, self._tally, not self._sharers_of_the_store()
        with layout.as_owner():
            for each in [] if tally.act else self._generations():
                self._look_for_obstacles(each, is_last=is_last)
            images = {own["image"] for each in self._generations() if (own := inside.settings(each.prefix))}
        unrecorded = sorted(images.difference(added_images.of(layout).values()))
        tally.staying += [f"The image {each} stays, since no record shows who pulled it." for each in unrecorded]
        for name in self._names():
            kernel, module = JupyterKernel(layout, name), Modulefile(layout, name, self._modulefiles)
            # Hosts that share the store may also share the folder of the modules.
            keeps_module = not is_last and module.file is not None and network_folder.is_shared(module.file)
            upkeep = Upkeep(modulefiles=None if keeps_module else self._modulefiles)
            environment = Environment(layout, name, check_mode=False, upkeep=upkeep)
            number = len(generation.finished(layout, name))
            tally.goes(f"the environment {layout.link(name)}" + f" ({count(number, 'generation')})" * is_last)
            tally.going += [f"the Jupyter kernel {kernel.name}"] if kernel.exists() else []
            tally.going += [f"the module {module.file}"] if module.differs(wanted=False) and not keeps_module else []
            if tally.act:
                environment.remove()
                remove_if_empty([module.file.parent] if module.file else [])

    def _look_for_obstacles(self, target: Generation, *, is_last: bool) -> None:
        """In a store that stays, only this host's jobs and virtual environments count, which lose the link."""
        tally, what = self._tally, f"The environment '{target.name}' ({target.prefix})"
        if not tally.require_unused(what, target.prefix) and is_last and (users := target.users()):
            tally.obstacles.append(f"{what} is in use by {some(users)}.")
        if not target.record:
            return
        if not is_last:
            own = [each for each in venvs.made_from(target) if os.path.exists(each)]
            tally.obstacles += [f"{what} is needed by these virtual environments: {some(own)}."] if own else []
        elif reasons := pruning.reasons_to_keep(target):
            tally.obstacles.append(f"{what} cannot be removed, because {', and '.join(reasons)}.")

    def _has_builds(self) -> bool:
        return self._builds.is_dir() and build_steps.remove(self._builds, check_mode=True)["changed"]

    def _build_paths(self) -> list[Path]:
        return [self._builds / "tools", *(path for each in workspace.every(self._builds) for path in each.own)]

    def _remove_builds(self) -> None:
        if not self._has_builds():
            return
        builds = workspace.every(workspace.top_folder(str(self._root), None))
        for each in builds:
            if each.is_running:
                self._tally.stop_at(f"A build of TensorFlow is running in {each.folder}.")
        if self._tally.goes(f"the source builds and their wheels in {self._builds}"):
            build_steps.remove(self._builds, check_mode=False)

    def _remove_images(self) -> None:
        for name, title in added_images.of(self._layout).items():
            if self._tally.act and (refusal := added_images.remove(name)):
                self._tally.concerns.append(f"The Docker image {title} stays. {refusal}")
            else:
                self._tally.goes(f"the Docker image {title}")

    def _leave_the_store(self, store: Path) -> None:
        """The last host to leave empties it. Its lock file stays, since other hosts may be waiting for that."""
        layout, tally = self._layout, self._tally
        with contextlib.ExitStack() as stack:
            for context in (layout.changing(), layout.in_store()) if tally.act else (layout.as_owner(),):
                stack.enter_context(context)
            for each in self._generations() if tally.act else ():
                venvs.forget_the_gone(each)  # No other host can tell that they are gone.
            if others := self._sharers_of_the_store():
                self._stays_for(store, others)
                return
            self._empty(store, f"the shared environments, tools and caches in {store}")

    def _remove_the_root(self) -> None:
        root, lock = self._root, self._root / ".lock"
        with self._layout.changing() if self._tally.act else contextlib.nullcontext():
            self._empty(root, f"the tools, caches and records in {root}")
            if self._tally.act and is_our_lock(lock):
                lock.unlink()
        if self._tally.act and self._is_all_ours and self._is_removable():
            remove_if_empty([root])

    def _is_removable(self) -> bool:
        """Whether the root's own folder can go. A link that leads to it would be left dangling."""
        is_linked = self._layout.given is not None and self._layout.given.is_symlink()
        return self._root.is_dir() and not (is_linked or os.path.ismount(self._root))

    def _empty(self, top: Path, what: str) -> None:
        """When it acts, the caller holds the lock."""
        if self._tally.act and top == self._layout.store:
            self._delete_generations()
        contents, is_all_ours = self._contents(top), self._has_no_other_use(top)
        self._require_no_mounts(contents.going)
        theirs = [str(each) for each in contents.theirs if is_all_ours or each.parent != top]
        if theirs and is_all_ours and not self._tally.act:
            self._tally.obstacles.append(f"{top} holds files that gpulab.stack did not make: {some(theirs)}.")
        elif theirs:
            self._tally.staying.append(f"These files stay, because gpulab.stack did not make them: {some(theirs)}.")
        if self._tally.goes(what):
            unregister([top, *(each.resolve() for each in contents.folders if each.is_symlink())])
            contents.delete_ours()

    def _has_no_other_use(self, top: Path) -> bool:
        return self._is_all_ours or top == self._layout.shared

    def _require_no_mounts(self, going: list[Path]) -> None:
        """Deleting a folder would also delete the files of whatever is mounted inside it."""
        trees = {each.resolve() for each in going if not each.is_symlink()}
        mounts = sorted({str(each) for each in network_folder.mount_points() if trees & {each, *each.parents}})
        if mounts:
            self._tally.stop_at(f"Something is mounted at {some(mounts)}, which would be deleted. Unmount it.")

    def _delete_generations(self) -> None:
        """Delete those that removing each environment has left: a shared store's, and unfinished builds."""
        layout, rest = self._layout, pruning.Pruning(self._layout, check_mode=False)
        if finished := generation.all_finished(layout):
            rest.delete(finished)
        for name in layout.environment_names():
            pruning.discard_abandoned(layout, name)
        if left := [str(each.prefix) for each in self._generations()]:
            raise StackError(" ".join([f"{some(left)} could not be deleted.", *rest.warnings, "Run again later."]))

    def _contents(self, top: Path) -> RootContents:
        layout, names = self._layout, self._names()
        elsewhere = [*map(layout.link, names)]
        elsewhere += filter(None, (Modulefile(layout, name, self._modulefiles).file for name in names))
        for each in self._generations():
            folder = layout.store / "generations" / each.name  # As it is reached from the store, through any link.
            elsewhere += [folder / each.prefix.name, folder / each.workspace.name]
        elsewhere += self._build_paths() if self._has_builds() else []
        return RootContents(top, layout.cache, elsewhere, is_all_ours=self._has_no_other_use(top))
