"""What a mode is: a way of choosing a voter for a table."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from mfsknn.tuning.poll import Voter
from mfsknn.tuning.tuner import Tuner


@dataclass(frozen=True)
class Fit:
    """Apart from the voter, plain lists, numbers and text."""

    voter: Voter
    chosen: dict[str, Any]  # the parameters in force, tuned or given
    results: dict[str, list[Any]] = field(default_factory=dict)  # of tuning, as in `Choice.table`; empty without any
    path: list[dict[str, Any]] = field(default_factory=list)  # of a selection


class Mode(Protocol):
    """A frozen dataclass of the mode's own parameters, named as its estimator's keywords."""

    is_random: ClassVar[bool]
    own_scoring: ClassVar[str | None]  # of a mode that settles distances and tuning for itself, whatever the settings

    @property
    def name(self) -> str:
        """As its flag has it."""

    @property
    def description(self) -> str:
        """For a summary: what the mode is, with the parameters that are never tuned."""

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        """`provisional` means that more rows will come, so too few of them are no error."""
