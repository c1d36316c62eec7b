"""Exact nearest rows: for these queries and these weighted columns, among the rows allowed, ties included."""

from mfsknn.search.engine import ALGORITHMS, Engine
from mfsknn.search.layout import METRICS, MOST_MEMBERS, TIE, VOTE, Array
from mfsknn.search.members import Members
from mfsknn.search.space import Queries, Space, group_runs

__all__ = [
    "ALGORITHMS",
    "METRICS",
    "MOST_MEMBERS",
    "TIE",
    "VOTE",
    "Array",
    "Engine",
    "Members",
    "Queries",
    "Space",
    "group_runs",
]
