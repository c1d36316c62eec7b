"""What a test file showed, in words and as JSON."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from mfsknn.cli.results import error_lines, recall_lines
from mfsknn.evaluation.errors import Confusion
from mfsknn.words import counted, listed


@dataclass
class Tally:
    """What is known of a test file once its rows have been classified."""

    majority: str  # the commonest training class
    name: str = ""
    header: bool = False
    notes: list[str] = field(default_factory=list)
    may_hold_labels: bool = False  # it has further columns, and none is known to be the class
    near_misses: dict[str, str] = field(default_factory=dict)
    rows: int = 0
    confusion: Confusion = field(default_factory=Confusion)
    unknown: set[str] = field(default_factory=set)
    members: Counter[int] = field(default_factory=Counter)

    @property
    def has_error_rate(self) -> bool:
        return bool(self.confusion.class_sizes.keys() - self.unknown)

    def _members(self) -> dict[str, float]:
        mean = sum(members * rows for members, rows in self.members.items()) / self.rows
        return {"mean": mean, "fewest": min(self.members), "most": max(self.members)}

    def record(self) -> dict[str, Any]:
        test = {"file": self.name, "rows": self.rows, "header": self.header, "notes": self.notes}
        test |= {"unlabelled": self.rows - self.confusion.rows, "unknown_labels": sorted(self.unknown)}
        errors = self.confusion.summary(self.majority) if self.has_error_rate else {"error_rate": None}
        return {"test": test} | errors | ({"members_consulted": self._members()} if self.members else {})

    def lines(self, output: str) -> list[str]:
        where = "standard output" if output == "-" else output
        lines = [f"{self.name}: {counted(self.rows, 'row')} classified, predictions in {where}"]
        lines += [f"  note: {note}" for note in self.notes]
        if self.members:
            lines.append("Members consulted: {mean:.1f} a row on average, {fewest} to {most}".format(**self._members()))
        if not self.has_error_rate:
            why = f"none of its labels ({listed(sorted(self.unknown), 5)}) occurs in training"
            if not self.unknown:
                why = "the test file has no labels"
                if self.may_hold_labels:
                    why = "the model doesn't know its class column; if the test file has it, name it with --class"
            return [*lines, f"No error rate: {why}"]
        if self.unknown:
            lines.append(f"  labels unknown in training, counted as errors: {listed(sorted(self.unknown))}")
        if self.rows > self.confusion.rows:
            lines.append(f"  not in the error rate: {counted(self.rows - self.confusion.rows, 'row')} with no label")
        return lines

    def error_lines(self) -> list[str]:
        return error_lines(self.confusion, self.majority) + recall_lines(self.confusion) if self.has_error_rate else []
