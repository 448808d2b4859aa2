"""What one host is busy with, in words."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...module_utils._base.progress import StepState
from ...module_utils._base.text import size
from .columns import one_line

QUIET_SECONDS = 24  # The longest that a log stays silent.
_WORTH_A_LINE_SECONDS = 2


@dataclass
class Activity:
    """One task on one host. Times are those of `time.monotonic`."""

    host: str
    task: str
    began: float
    state: StepState = field(default_factory=StepState)
    _step_began: float = 0
    _logged_step: str = ""
    _logged_at: float = 0

    def update(self, state: StepState, now: float) -> None:
        if state.text != self.state.text:
            self._step_began = now
        self.state = state

    @property
    def text(self) -> str:
        return one_line(": ".join(filter(None, [self.state.text or self.task, self.state.amount.detail])))

    @property
    def figures(self) -> str:
        done, total, unit, __ = self.state.amount
        if unit == "bytes":
            return f"{size(done)} of {size(total)}" if total else size(done) if done else ""
        return one_line(f"{done:,} of {total:,} {unit}" if total else f"{done:,} {unit}" if done else "")

    def elapsed(self, now: float) -> str:
        minutes, seconds = divmod(int(now - self.began), 60)
        return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def line(self, now: float) -> str:
        return f"[{one_line(self.host)}] {', '.join(filter(None, [self.text, self.figures]))} ({self.elapsed(now)})"

    def line_if_due(self, now: float, told: str = "") -> str:
        """A line for a step that lasts, unless that was `told` already, and for any long silence."""
        is_new = (
            self.state.text not in ("", told, self._logged_step) and now - self._step_began >= _WORTH_A_LINE_SECONDS
        )
        if not is_new and now - max(self._logged_at, self.began) < QUIET_SECONDS:
            return ""
        self._logged_step, self._logged_at = self.state.text, now
        return self.line(now)
