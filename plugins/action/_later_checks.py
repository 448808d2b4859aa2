"""Sets up what verifies a host after the run: the scheduled check, and under the playbook bake an image's own.

A host has one of each, for all its frameworks. With `look_only` it only refuses what cannot work.
"""

from __future__ import annotations

from ..module_utils._base.errors import StackError
from ..module_utils._base.stored import Json
from ..module_utils._base.text import label, listing
from ..module_utils._contracts.facts import Vendor
from ..module_utils._contracts.system_requests import DriverRequest
from ..module_utils._contracts.verification_requests import DEFAULT_METRICS, CheckRequest, DriverAlone
from ..plugin_utils._actions.framework_action import FrameworkAction
from ..plugin_utils._actions.stack_action import Arguments, Result
from ..plugin_utils._frameworks import registry
from ..plugin_utils._plan.image_target import ImageTarget
from ..plugin_utils._settings.conda_env import CondaEnv
from ..plugin_utils._settings.framework_role import FrameworkRole
from ..plugin_utils._settings.gpu_host import GpuHost
from ..plugin_utils._settings.nvidia_roles import NvidiaDriverRole
from ..plugin_utils._settings.playbooks import Playbooks


class ActionModule(FrameworkAction):
    def perform(self, arguments: Arguments) -> Result:
        look_only, answers, removed = bool(arguments.get("look_only")), [], []
        if any(role.check_schedule for role in self.roles):
            self._require_one_metrics_file()
            requests = [*map(self._for_the_timer, self.roles)]
            options = {"requests": requests, "slurm": self.settings.of(GpuHost).slurm, "look_only": look_only}
            answers.append(self.on_host("gpulab.stack._scheduled_check", **options))
        if self.bakes:
            answers.append(self._seal(look_only=look_only))
            removed = answers[-1]["removed"]
        if not answers:
            return {"skipped": True}
        if look_only:
            return {}
        result: dict[str, object] = {"changed": any(each["changed"] for each in answers)}
        if warnings := [warning for each in answers for warning in each.get("warnings", [])]:
            result["warnings"] = warnings
        return self.with_diff(result, [f"delete {path}" for path in removed])

    def _require_one_metrics_file(self) -> None:
        naming = [role for role in self.roles if role.check_metrics != DEFAULT_METRICS]
        if len({role.check_metrics for role in naming}) > 1:
            variables = listing(role.variable("check_metrics") for role in naming)
            raise StackError(f"{variables} differ, and one check writes one file. Set only one of them.")

    def _for_the_timer(self, role: FrameworkRole) -> CheckRequest:
        # An image builder stops at a low rung, which is too little for the machines that boot its image.
        rung = role.check_rung or ("compute" if self.bakes else role.verify)
        metrics = None if role.check_metrics == DEFAULT_METRICS else role.check_metrics
        request: CheckRequest = {**self.verification(role, rung), "schedule": role.check_schedule, "metrics": metrics}
        if not self.plan["environments"] and (alone := self._driver_alone(request["user"])):
            request["driver_alone"] = alone
        return request

    def _driver_alone(self, user: str | None) -> DriverAlone | None:
        """The cards whose driver this run looks after, if there are any."""
        user = self.settings.of(NvidiaDriverRole).verify_user or user
        if self.bakes:  # The builder has none of the image's cards.
            return {"vendors": self._image().vendors, "addresses": [], "user": user} if self._drivers() else None
        addresses = [address for each in self._drivers().values() for address in each["addresses"]]
        return {"vendors": [*self._drivers()], "addresses": addresses, "user": user} if addresses else None

    def _drivers(self) -> dict[Vendor, DriverRequest]:
        planned = self.plan["internal"]
        of_vendors: dict[Vendor, DriverRequest | None] = {
            "amd": planned["rocm_driver"],
            "nvidia": planned["nvidia_driver"],
        }
        return {vendor: each for vendor, each in of_vendors.items() if each}

    def _image(self) -> ImageTarget:
        return ImageTarget(registry.plan_request(self.settings, self.facts), self.plan, self.roles)

    def _seal(self, *, look_only: bool) -> Json:
        self._require_a_builder()
        self._require_fitting_settings()
        target = self._image()
        answer = self.on_host(
            "gpulab.stack._image",
            request=target.request([self.verification(role, role.check_rung or "compute") for role in self.roles]),
            on_failure=self.settings.of(Playbooks).image_on_failure,
            own_runners=target.own_runners,
            signed=self.settings.of(NvidiaDriverRole).secure_boot,
            look_only=look_only,
        )
        return {**answer, "warnings": [*answer.get("warnings", []), *target.warnings]}

    def _require_a_builder(self) -> None:
        facts = self.facts
        if not facts["privileged"]:
            raise StackError("bake needs root. Run it with --become.")
        if (facts["nvidia_driver"] or facts["amdgpu_driver"]) and not facts["container"]:
            raise StackError(
                "bake deletes signing keys and caches, and this host runs a GPU driver. Use a builder with none."
            )
        if facts["verified_gpus"] and not facts["container"]:
            raise StackError(
                "bake deletes signing keys and caches, and this host's GPUs have been verified here, so it is a server "
                "whose driver is down. Use a builder with no GPU."
            )
        loaded = [vendor for vendor, each in self._drivers().items() if not (each["hands_off"] or each["kernel"])]
        vendors = loaded if self.plan["gpus_declared"] else []
        if cards := listing(label(gpu) for gpu in facts["gpus"] if gpu["vendor"] in vendors and not gpu["passthrough"]):
            raise StackError(f"This builder has {cards}, so it would load the image's driver. Use one with no GPU.")

    def _require_fitting_settings(self) -> None:
        if not (self.plan["environments"] or self.plan["gpus_declared"]):
            raise StackError("Name the GPUs that the image is for in gpu_host_gpus.")
        undecided = [role for role in self.roles if self.planned(role) and role.accelerator != "cpu"]
        if undecided and not self.plan["gpus_declared"]:
            settings = listing(f"{role.variable('accelerator')}: cpu" for role in undecided)
            raise StackError(f"Name the GPUs that the image is for in gpu_host_gpus, or set {settings}.")
        if self.settings.of(CondaEnv).shared_root:
            raise StackError("An image holds its own environments. Unset conda_env_shared_root.")
