"""The spec of each kind of workload, and the mistakes in it for which the API server would refuse it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

from msgspec import Meta, field

from kschedctl.api.meta import Condition, ObjectMeta, Value
from kschedctl.api.operators import Count
from kschedctl.api.pod import PodSpec
from kschedctl.api.quantity import scaled
from kschedctl.api.storage import ClaimSpec
from kschedctl.phrases import listed, quoted


class RollingUpdate(Value, frozen=True):
    max_surge: int | str | None = None
    max_unavailable: int | str | None = None
    partition: Count = 0

    def surge(self, default: int | str, total: int) -> int:
        return scaled(default if self.max_surge is None else self.max_surge, total, round_up=True)

    def unavailable(self, default: int | str, total: int, *, round_up: bool) -> int:
        amount = default if self.max_unavailable is None else self.max_unavailable
        return scaled(amount, total, round_up=round_up)

    def field_errors(
        self, place: str, surge: int | str = "25%", unavailable: int | str = "25%"
    ) -> Iterator[str]:
        """Yield the errors, given the kind's defaults for the two amounts."""
        amounts = []
        for name, amount, default in (
            ("maxSurge", self.max_surge, surge),
            ("maxUnavailable", self.max_unavailable, unavailable),
        ):
            try:
                amounts.append(scaled(default if amount is None else amount, 100, round_up=True))
            except ValueError as error:
                yield f"{place}.{name}: {error}"
                return
        if isinstance(self.max_unavailable, str) and amounts[1] > 100:
            yield f"{place}.maxUnavailable: it may not be above 100%"
        if amounts == [0, 0]:
            yield f"{place}.maxUnavailable: it may not be 0 when maxSurge is 0"


class Strategy(Value, frozen=True):
    type: str = ""
    rolling_update: RollingUpdate | None = None

    @property
    def name(self) -> str:
        return self.type or "RollingUpdate"

    @property
    def limits(self) -> RollingUpdate:
        return (self.rolling_update if self.name == "RollingUpdate" else None) or RollingUpdate()

    def field_errors(self, place: str, other_type: str) -> Iterator[str]:
        yield from one_of(f"{place}.type", self.type, "RollingUpdate", other_type)
        if self.type == other_type and self.rolling_update is not None:
            yield f"{place}.rollingUpdate: it may not be set when the type is {other_type}; set it to null"


class Ordinals(Value, frozen=True):
    start: Annotated[int, Meta(ge=0)] = 0


class Template(Value, frozen=True):
    metadata: ObjectMeta = ObjectMeta()
    spec: PodSpec = PodSpec()


class ClaimTemplate(Value, frozen=True):
    metadata: ObjectMeta = ObjectMeta()
    spec: ClaimSpec = ClaimSpec()


class Spec(Value, frozen=True):
    """What all kinds have. The template is decoded only so that an error in it names its place."""

    restart_policies: ClassVar[tuple[str, ...]] = ("Always",)

    template: Template | None = None
    selector: dict[str, Any] = field(default_factory=dict)
    replicas: Count | None = None

    def field_errors(self) -> Iterator[str]:
        """Yield each error as `field: problem`, with the field's path below the spec."""
        if self.template is None:
            yield "template: there is no pod template"


class DeploymentSpec(Spec, frozen=True):
    strategy: Strategy = Strategy()
    paused: bool = False

    def field_errors(self) -> Iterator[str]:
        yield from super().field_errors()
        yield from self.strategy.field_errors("strategy", "Recreate")
        yield from self.strategy.limits.field_errors("strategy.rollingUpdate")


class DaemonSetSpec(Spec, frozen=True):
    update_strategy: Strategy = Strategy()

    def field_errors(self) -> Iterator[str]:
        yield from super().field_errors()
        place, limits = "updateStrategy.rollingUpdate", self.update_strategy.limits
        yield from one_of("updateStrategy.type", self.update_strategy.type, "RollingUpdate", "OnDelete")
        if errors := list(limits.field_errors(place, surge=0, unavailable=1)):
            yield from errors
        elif limits.surge(0, 100) and limits.unavailable(1, 100, round_up=True):
            yield f"{place}.maxSurge: it may be set only beside maxUnavailable: 0, and that defaults to 1"
        elif isinstance(limits.max_surge, str) and limits.surge(0, 100) > 100:
            yield f"{place}.maxSurge: it may not be above 100%"


class StatefulSetSpec(Spec, frozen=True):
    update_strategy: Strategy = Strategy()
    service_name: str = ""
    pod_management_policy: str = "OrderedReady"
    ordinals: Ordinals = Ordinals()
    volume_claim_templates: tuple[ClaimTemplate, ...] = ()

    def field_errors(self) -> Iterator[str]:
        yield from super().field_errors()
        yield from self.update_strategy.field_errors("updateStrategy", "OnDelete")
        yield from self.update_strategy.limits.field_errors("updateStrategy.rollingUpdate")
        yield from one_of("podManagementPolicy", self.pod_management_policy, "OrderedReady", "Parallel")
        names = [template.metadata.name for template in self.volume_claim_templates]
        for index, template in enumerate(self.volume_claim_templates):
            if not names[index] or names[index] in names[:index]:
                yield f"volumeClaimTemplates[{index}].metadata.name: each needs a name of its own"
            if "storage" not in template.spec.resources.requests:
                yield f"volumeClaimTemplates[{index}].spec.resources.requests.storage: a claim needs a size"


class ExitCodes(Value, frozen=True):
    operator: str = "In"
    values: tuple[int, ...] = ()


class FailureRule(Value, frozen=True):
    action: str = "Count"
    on_exit_codes: ExitCodes | None = None
    on_pod_conditions: tuple[Condition, ...] = ()


class FailurePolicy(Value, frozen=True):
    rules: tuple[FailureRule, ...] = ()


class JobSpec(Spec, frozen=True):
    restart_policies = ("OnFailure", "Never")

    backoff_limit: int | None = None
    backoff_limit_per_index: int | None = None
    max_failed_indexes: int | None = None
    pod_failure_policy: FailurePolicy | None = None
    pod_replacement_policy: str = ""
    parallelism: Count = 1
    completions: Annotated[int, Meta(ge=0)] | None = None
    completion_mode: str = ""
    suspend: bool = False
    manual_selector: bool = False

    @property
    def failure_rules(self) -> tuple[FailureRule, ...]:
        return self.pod_failure_policy.rules if self.pod_failure_policy else ()

    def field_errors(self) -> Iterator[str]:
        yield from super().field_errors()
        yield from one_of("completionMode", self.completion_mode, "NonIndexed", "Indexed")
        if self.completion_mode == "Indexed" and self.completions is None and self.parallelism != 1:
            yield "completions: an Indexed Job needs a number of them"


def one_of(place: str, value: str, *choices: str) -> Iterator[str]:
    if value and value not in choices:
        yield f"{place}: expected {listed(choices, last='or')}, got {quoted(value)}"
