"""Plans a detected host for one role or for `site`, from its variables, and under its lock or bundle if it has one."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from ansible.errors import AnsibleError

from ..module_utils._base.errors import StackError
from ..module_utils._contracts.facts import Facts
from ..module_utils._contracts.plan import LockOrder, Plan, PlanResult, every_environment
from ..module_utils._envs.platform import Platform
from ..module_utils._envs.pruning import some
from ..plugin_utils._actions.package_trials import PackageTrials
from ..plugin_utils._actions.plan_action import PlanAction, result_of, summary_of
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._base.plain import plain
from ..plugin_utils._base.refusal import RefusalError
from ..plugin_utils._bundle import environments
from ..plugin_utils._bundle.folder import Bundle
from ..plugin_utils._envs import described
from ..plugin_utils._frameworks import registry
from ..plugin_utils._frameworks.groups import GROUPS
from ..plugin_utils._lock import file, following, matching, places
from ..plugin_utils._lock.locking import Update
from ..plugin_utils._lock.matching import LockHost
from ..plugin_utils._plan import agreement, explanations, host_offer, package_fit, planner
from ..plugin_utils._plan.agreement import Agreement
from ..plugin_utils._plan.planner import Draft, PlanRequest
from ..plugin_utils._rollout import host_state
from ..plugin_utils._rollout.host_state import HostState
from ..plugin_utils._settings.declaration import Settings
from ..plugin_utils._settings.framework_role import FrameworkRole
from ..plugin_utils._settings.gpu_host import GpuHost


class ActionModule(PlanAction):
    _requires_connection = True  # For the trial resolutions of packages that the host has not built yet.

    _draft: Draft | None = None  # Of the last plan, unless a lock decided it.

    def answer(self, arguments: Arguments) -> Result:
        if arguments["step"] == "choose":
            return self._agreement()
        role, makes = arguments["role"], arguments["makes"]
        if role == "site":
            self._check_planned_settings()
        request = registry.plan_request(self.settings, self._facts, role, self.open_file)
        if role == "site":
            request = dataclasses.replace(request, plain=described.for_site(self.settings, self._facts, self.open_file))
        if not self.settings.of(GpuHost).same_versions:
            return self._told(self._planned(request, makes))
        reached: Agreement | None = plain(self.task_vars.get("__gpu_host_agreement"))
        if arguments["step"] == "follow" and reached and not reached["settled"]:
            offers = self.task_vars["gpu_host_result"]["offers"]
            return {"offers": host_offer.tried(offers, reached, request, lambda each: self._planned(each, makes))}
        if arguments["step"] != "follow" and self._can_wait_for_others:
            plan = self._planned(request, makes)["plan"]
            return {"offers": host_offer.of_draft(self._draft) if self._draft else host_offer.of_locked(plan)}
        result = self._planned(host_offer.following(request, reached), makes)
        if reached:
            host_offer.annotate(result["plan"], reached)
        return self._told({**result, "summary": summary_of(result["plan"])})

    def _told(self, result: PlanResult) -> PlanResult:
        """Announce what no report will tell. That of a real run has no reasons."""
        if self._task.check_mode:
            if not HostState.of(self.task_vars).is_reported:
                self.announce("\n".join(result["summary"]))
        elif self._draft and "lock" not in result:
            for each in self._draft.solution.choices:
                if each.wish.name in each.candidate.situation.policy.fits:
                    self.announce(f"{each.wish.name}: {explanations.why_it_suits(each)}")
        return result

    @property
    def _can_wait_for_others(self) -> bool:
        """Our own playbooks see to that with a play of their own."""
        strategy = str(self._task.get_play().strategy)
        in_batches = len(self.task_vars["ansible_play_batch"]) < len(self.task_vars["ansible_play_hosts"])
        in_step = not (in_batches or strategy.endswith(("free", "host_pinned")))
        return in_step or HostState.of(self.task_vars).is_reported

    def _agreement(self) -> Agreement:
        """It runs once for all hosts. Those that should have made an offer, and have not, are named as missing."""
        offers, missing = {}, []
        playing, called = {*self.task_vars["ansible_play_hosts"]}, {*self.task_vars["ansible_play_hosts_all"]}
        for name in dict.fromkeys([*self.task_vars["groups"]["all"], *called]):
            variables = self.task_vars["hostvars"][name]
            result = plain(variables.get("gpu_host_result")) or {}
            if name in playing and "offers" in result:
                offers[name] = result["offers"]
            elif "plan" not in result and _wants_same_versions(
                variables, default=name in called and name not in playing
            ):
                missing.append(name)
        return agreement.reach(offers, plain(self.task_vars.get("__gpu_host_agreement")), some(missing))

    def _planned(self, request: PlanRequest, makes: str) -> PlanResult:
        given = self.settings.of(GpuHost)
        if makes == "lock":
            paths = places.find(given.lock, self.project_folders(), must_exist=False)
            if not paths:
                raise StackError("gpu_host_lock is false, so there is no lock to write. Unset it, or name a file.")
            return result_of(*self._for_a_new_lock(request, paths), for_lock=True)
        lock = self.find_lock()
        if given.bundle:
            return self._with_a_bundle(request, lock, Bundle(given.bundle), gathers=makes == "bundle")
        if makes == "bundle":
            raise StackError("Name the bundle's folder in gpu_host_bundle.")
        if lock:
            return result_of(self._under_a_lock(request, lock))
        self._draft = package_fit.fitted(request, planner.draft, self._trials.on_the_host, package_fit.is_installed)
        return result_of({**self._draft.finished(), "lock": None})

    def _check_planned_settings(self) -> None:
        """Refuse a mistyped value even where this host's plan does not read it. Environments check their own."""
        for group in (each for each in GROUPS if not issubclass(each, FrameworkRole)):
            self.settings.of(group).check(*(key for key, setting in group.declared().items() if setting.planned))

    def _with_a_bundle(
        self, request: PlanRequest, own_lock: Path | None, bundle: Bundle, *, gathers: bool
    ) -> PlanResult:
        """Where the user has no lock, the bundle has one of its own."""
        lock, order = own_lock or (bundle.next_lock if gathers else bundle.lock), None
        if not gathers:
            bundle.require_whole()
            plan = self._under_a_lock(request, lock, bundle)
        elif own_lock:
            plan = self._under_a_lock(request, lock)
        else:
            plan, order = self._for_a_new_lock(request, [lock])
        _require_bundleable(plan)
        plan["internal"]["bundle"] = {"folder": str(bundle.folder), "lock": str(lock), "gathers": gathers}
        return result_of(plan, order, for_lock=gathers)

    def _for_a_new_lock(self, request: PlanRequest, paths: list[Path]) -> tuple[Plan, LockOrder]:
        """`paths` are the lock and its copies."""
        host, update = self._host, Update(self.settings.of(GpuHost).lock_update)
        staying = [each for each in file.read(paths[0]) if not update.covers(each.name)]
        self._draft = package_fit.fitted(
            request,
            lambda asked: following.for_locking(asked, staying, host),
            self._trials.on_the_controller,
            lambda __, planned: bool(matching.fitting(staying, host, planned)),
        )
        unlisted = [each.name for each in registry.idle(self.settings, request.role)]
        order = LockOrder(files=[*map(str, paths)], arch=host.arch, glibc=host.glibc, unlisted=unlisted)
        return {**self._draft.finished(), "lock": str(paths[0])}, order

    def _under_a_lock(self, request: PlanRequest, lock: Path, source: Bundle | None = None) -> Plan:
        """`source` is the bundle that the packages are to come from."""
        of_a_bundle = source is not None and lock == source.lock
        plan, entries = following.follow(request, file.read(lock), self._host, str(lock), of_a_bundle=of_a_bundle)
        for planned in (each for each in every_environment(plan) if each["name"] in entries):
            entry, folder = entries[planned["name"]], str(source.folder) if source else None
            if source:
                environments.require(source, entry)
            planned["internal"]["locked"] = {"file": str(lock), "digest": entry.digest, "bundle": folder}
        return {**plan, "lock": str(lock)}

    @cached_property
    def _facts(self) -> Facts:
        facts: Facts = self.task_vars["ansible_facts"]["gpulab"]
        return host_state.with_expected_drivers(facts, self.task_vars) if self._task.check_mode else facts

    @property
    def _trials(self) -> PackageTrials:
        return PackageTrials(self, Platform(self._host.arch, self._host.glibc))

    @property
    def _host(self) -> LockHost:
        return LockHost.of(self.task_vars["inventory_hostname"], self._facts)


def _wants_same_versions(variables: Mapping[str, object], *, default: bool) -> bool:
    """Of another host. `default` holds where only a play's own variables could tell."""
    try:
        given = Settings(lambda name: plain(variables.get(name))).of(GpuHost)
        return given.same_versions if given.is_set("same_versions") else default
    except (StackError, AnsibleError):
        return default


def _require_bundleable(plan: Plan) -> None:
    for name in (each["name"] for each in plan["environments"] if not matching.is_lockable(each)):
        message = f"'{name}' has a wheel of its own, which a bundle cannot hold. Install it without the bundle."
        raise RefusalError("own-wheel", message, name)
    for name in (each["name"] for each in plan["environments"] if each["image"]):
        raise RefusalError("bundle-image", f"'{name}' is a container, and a bundle holds no image. Mirror it.")
