"""Bringing one environment to its wanted state. Check mode takes the same decisions and stops before the lock."""

from __future__ import annotations

import contextlib
import os
import time
from dataclasses import dataclass
from typing import Callable, ContextManager, Iterable, Protocol

from .._base.errors import StackError
from .._base.sysroot import Sysroot
from .._base.text import listing
from .._contracts.changes import EnvironmentChange
from .._contracts.environment_request import (
    RunStamp,
)
from .._contracts.environment_results import EnvironmentResult
from . import (
    differences,
    exact_packages,
    generation,
    history,
    inventory,
    jupyter_hub,
    last_change,
    old_hooks,
    pruning,
    tools,
)
from .container import pulling
from .generation import Generation
from .jupyter_kernel import JupyterKernel
from .layout import Layout
from .modulefile import Modulefile
from .pruning import Pruning, some
from .recipe import Recipe

KEPT = 2


class Maker(Protocol):
    """What builds a generation. It is handed in, so that a module which only looks need not carry all that code."""

    def prepared(self, layout: Layout, name: str, recipe: Recipe) -> ContextManager[Callable[[], Generation]]: ...

    def renew_hooks(self, target: Generation) -> None: ...


@dataclass(frozen=True)
class Upkeep:
    keep: int = KEPT
    prune: bool = False  # Whether to prune now. Otherwise only a switch prunes, and never in a shared root.
    modulefiles: str | None = None


class Environment:
    def __init__(
        self, layout: Layout, name: str, *, check_mode: bool, upkeep: Upkeep | None = None, run: RunStamp | None = None
    ) -> None:
        layout.require_trust()
        self._run = run or RunStamp(id="", time=time.time())
        self._pruning = Pruning(layout, check_mode)
        self._upkeep = upkeep or Upkeep()
        self._layout = layout
        self._name = name
        self._check_mode = check_mode
        self._link = layout.link(name)
        self._kernel = JupyterKernel(layout, name)
        self._modulefile = Modulefile(layout, name, self._upkeep.modulefiles)
        self._warnings: list[str] = []
        if os.path.lexists(self._link) and self._link.resolve().parent != layout.generations(name).resolve():
            raise StackError(
                f"{self._link} was not made by gpulab.stack and is left alone. Move it, or choose another name."
            )
        self._before = generation.current(layout, name)
        self._before_text = self._before.recipe.text() if self._before else ""

    def build(self, recipe: Recipe, maker: Maker | None, *, switch: bool, kernel: bool) -> EnvironmentResult | None:
        """Find or build a generation for the recipe. None if that takes a `maker`, and there is none."""
        if kernel:
            self._kernel.check_name_is_free()
        if recipe.image and self._layout.shared:
            raise StackError(
                f"'{self._name}' is a container environment, which cannot be in a shared root because each host keeps "
                "its own image. Unset conda_env_shared_root for this host."
            )
        target, built = self._matching(recipe), False
        if target is None:
            tools.architecture()  # It refuses a host for which there are no tools.
            problem = self._layout.problem()
            if problem:
                raise StackError(problem)
            if self._check_mode:
                if switch and self._before:
                    self._prune_after(history.next_generation(self._layout, self._name), switching=True)
                change = differences.of(self._before, None, recipe, is_new=True)
                return self._result(None, recipe.text(), change, changed=True)
            if maker is None:
                return None
            target, built = self._made(recipe, maker)
        if maker is None and old_hooks.are_outdated(target):
            return None
        self._claim(target, recipe)
        changed = (maker is not None and self._renew_hooks(target, maker.renew_hooks)) or built
        change = differences.of(self._before, target, recipe, is_new=built)
        if switch:
            return self._use(target, change, kernel=kernel, changed=changed)
        if target.is_current:
            self._mention_hand_changes(target)
        return self._result(target, recipe.text(), change, changed=changed)

    def switch(self, number: int, maker: Maker, *, kernel: bool) -> EnvironmentResult:
        target = generation.numbered(self._layout, self._name, number)
        if kernel:
            self._kernel.check_name_is_free()
            if not target.has_kernel():
                raise StackError(f"Generation {number} of '{self._name}' has no ipykernel. Leave jupyter_kernel off.")
        change = differences.of(self._before, target, target.recipe, is_new=False)
        return self._use(target, change, kernel=kernel, changed=self._renew_hooks(target, maker.renew_hooks))

    def return_to(self, target: Generation, renew_hooks: Callable[[Generation], None]) -> None:
        """Switch back to a generation. Nothing is pruned, so that the way forward stays open."""
        self._renew_hooks(target, renew_hooks)
        if not self._check_mode:
            with self._layout.changing():
                self._switch(target, rollback=True)
                self._kernel.set(wanted=self._kernel.exists() and target.has_kernel())

    def remove(self) -> EnvironmentResult:
        """Remove the environment, or in a shared root this host's use of it. Someone's own work stays on disk."""
        own = [] if self._layout.shared else generation.every(self._layout, self._name)
        claimed = history.read(self._layout, self._name) != history.History()
        offered = os.path.lexists(self._link) or self._kernel.exists() or self._modulefile.differs(wanted=False)
        self._require_unused(own)
        change = differences.of_removal(self._before)
        if (claimed or offered) and not self._check_mode:
            with self._layout.changing():
                self._require_unused(own)  # A job may have started during the wait for the lock.
                self._kernel.set(wanted=False)
                self._modulefile.set(wanted=False)
                self._link.unlink(missing_ok=True)
                last_change.forget(self._layout, self._name)
                with self._layout.in_store():
                    history.forget(self._layout, self._name)
        if own:
            self._delete(lambda: generation.finished(self._layout, self._name))
        elif self._upkeep.prune and self._layout.shared:
            self._delete(self._surplus)
        return self._result(None, "", change, changed=claimed or offered)

    def _made(self, recipe: Recipe, maker: Maker) -> tuple[Generation, bool]:
        """The flag is false if another run built it while we waited for the lock."""
        with maker.prepared(self._layout, self._name, recipe) as make, self._layout.changing(), self._layout.in_store():
            found = self._matching(recipe)
            return (found, False) if found else (make(), True)

    def _claim(self, target: Generation, recipe: Recipe) -> None:
        """Record that this host has staged the generation, for a rollback and for other hosts that prune."""
        past = history.read(self._layout, self._name)
        unclaimed = not target.is_current and past.staged != target.number
        if (unclaimed or target.labels != recipe.labels) and not self._check_mode:
            with self._layout.changing(), self._layout.in_store():
                if unclaimed:
                    history.note_staged(self._layout, self._name, target.number)
                if target.labels != recipe.labels:
                    target.note({"labels": recipe.labels})
            if unclaimed:
                with self._layout.changing():
                    last_change.note(self._layout, self._name, self._run)

    def _renew_hooks(self, target: Generation, renew: Callable[[Generation], None]) -> bool:
        outdated = old_hooks.are_outdated(target)
        if outdated and not self._check_mode:
            with self._layout.changing(), self._layout.in_store():
                renew(target)
        return outdated

    def _require_unused(self, generations: list[Generation]) -> None:
        users = listing(user for each in generations for user in each.users())
        if users:
            raise StackError(f"The environment '{self._name}' is in use by {users}. Remove it when that has ended.")

    def _matching(self, recipe: Recipe) -> Generation | None:
        """Find a whole generation that was built from this recipe, preferring the one in use."""
        for each in generation.finished(self._layout, self._name):
            strays = recipe.locked and (exact_packages.changes(each.lock, recipe.locked) or each.added_by_hand())
            foreign = self._layout.shared and each.labels != recipe.labels  # Other hosts plan by its labels.
            if each.is_built_from(recipe) and not (strays or foreign):
                lost = each.missing() + (pulling.lost(each) if recipe.image else [])
                if not lost and (each.is_current or self._can_be_reused(each)):
                    return each
                if each.is_current:
                    self._warnings.append(f"'{self._name}' has lost {listing(lost)}, so it is built again.")
        return None

    def _can_be_reused(self, target: Generation) -> bool:
        """Whether a generation that is not in use may be taken up again.

        Edits and added packages rule that out. Added files do so too, unless it was in use here before.
        """
        changes = inventory.changes(target)
        was_in_use = target.number in history.read(self._layout, self._name).used
        return not (changes.edited or changes.deleted or changes.packages or (changes.added and not was_in_use))

    def _use(self, target: Generation, change: EnvironmentChange, *, kernel: bool, changed: bool) -> EnvironmentResult:
        switching = not target.is_current
        work = switching or self._kernel.exists() != kernel or self._modulefile.differs(wanted=True)
        returning = switching and target.number in history.read(self._layout, self._name).used
        if returning and (theirs := inventory.changes(target).work):
            self._warnings.append(f"'{self._name}' returns to a generation to which someone added {some(theirs)}.")
        if work and not self._check_mode:
            with self._layout.changing():
                if switching:
                    self._switch(target, rollback=False)
                    last_change.note(self._layout, self._name, self._run)
                self._kernel.set(wanted=kernel)
                self._modulefile.set(wanted=True)
        if kernel and not target.recipe.image and target.labels.get("accelerator") != "cpu":
            self._warnings += jupyter_hub.warnings(Sysroot())
        self._mention_hand_changes(target)
        self._prune_after(target, switching=switching)
        return self._result(target, target.recipe.text(), change, changed=changed or work)

    def _prune_after(self, target: Generation, *, switching: bool) -> None:
        if self._upkeep.prune or (switching and not self._layout.shared):
            self._delete(lambda: self._surplus(target))

    def _switch(self, target: Generation, *, rollback: bool) -> None:
        with self._layout.in_store():
            generation.numbered(self._layout, self._name, target.number)  # Another run may have pruned it.
            if self._before and not history.read(self._layout, self._name).used:
                history.note(self._layout, self._name, self._before.number, rollback=False)
            history.note(self._layout, self._name, target.number, rollback=rollback)
        target.switch_to()

    def _delete(self, choose: Callable[[], Iterable[Generation]]) -> None:
        """Delete generations. They are chosen only once the lock is held."""
        with contextlib.ExitStack() as stack:
            if self._check_mode:
                stack.enter_context(self._layout.as_owner())
            else:
                stack.enter_context(self._layout.changing())
                stack.enter_context(self._layout.in_store())
                stack.callback(self._remove_empty_folder)
                pruning.discard_abandoned(self._layout, self._name)
            self._pruning.delete(choose())

    def _remove_empty_folder(self) -> None:
        with contextlib.suppress(OSError):
            (self._layout.store / "generations" / self._name).rmdir()

    def _surplus(self, target: Generation | None = None) -> list[Generation]:
        """The generations that no host's settings keep, once `target` is in use here."""
        pasts = history.of_every_host(self._layout, self._name)
        in_use = generation.current(self._layout, self._name)
        if target and not target.is_current and self._check_mode:  # The switch was not made.
            own = history.read(self._layout, self._name)
            if own in pasts:
                pasts.remove(own)
            used = own.used or ([in_use.number] if in_use else [])  # As `_switch` fills an empty history.
            pasts.append(history.History([*dict.fromkeys([target.number, *used])]))
            in_use = target
        kept = {number for past in pasts for number in past.used[: self._upkeep.keep]}
        if self._layout.shared:
            kept |= {past.staged for past in pasts if past.staged}
        once_used = {number for past in pasts for number in past.used}
        every = generation.finished(self._layout, self._name)
        kept |= {each.number for each in every if each.number not in once_used and self._is_awaited(each, target)}
        kept |= {in_use.number} if in_use else set()
        return [each for each in every if each.number not in kept]

    def _is_awaited(self, staged: Generation, target: Generation | None) -> bool:
        """Whether another run may be about to verify this generation, and switch to it."""
        if target and staged.was_built_alongside(target):
            return True
        built = staged.record.get("built")
        is_recent = built is not None and time.time() - built["ended"] < pruning.PAUSE_SECONDS
        return is_recent and not (self._upkeep.prune or staged.failure_marker.exists())

    def _mention_hand_changes(self, target: Generation) -> None:
        """Warn about work done by hand. Without a switch only the list of packages is compared, which is quick."""
        before = self._before
        if before and before.number == target.number:
            if added := before.added_by_hand():
                self._warnings.append(
                    f"'{self._name}' has packages that were installed by hand: {listing(added)}. Add them to its "
                    "packages in your settings, or the next build will not have them."
                )
        elif before and (work := inventory.changes(before).work):
            self._warnings.append(
                f"The new '{self._name}' lacks what was edited or installed by hand in the old one: {some(work)}. "
                f"List packages in your settings to get them back. {before.prefix} stays until you delete it."
            )

    def _result(
        self, target: Generation | None, after: str, change: EnvironmentChange, *, changed: bool
    ) -> EnvironmentResult:
        if change["action"] == "keep" and changed:
            change = {**change, "action": "adjust", "why": "its start-up hook, Jupyter kernel or modulefile differs"}
        elif change["action"] == "remove" and not changed:
            change = {**change, "action": "keep", "why": ""}
        warnings = list(dict.fromkeys([*self._warnings, *self._pruning.warnings]))
        return {
            "changed": changed or bool(self._pruning.deleted),
            "name": self._name,
            "root": str(self._layout.root),
            "prefix": str(self._link),
            "python": str(self._link / "bin" / "python"),
            "micromamba": str(tools.path(self._layout, "micromamba")),
            "generation": target.number if target else None,
            "current": bool(target and target.is_current),
            "jupyter_kernel": self._kernel.name if self._kernel.exists() else None,
            "system_wide": os.geteuid() == 0,
            "diff": {
                "before": self._before_text,
                "after": after,
                "before_header": self._name,
                "after_header": self._name,
            },
            "change": change,
            "notes": self._pruning.notes,
            "concerns": warnings,
            "warnings": warnings,
        }
