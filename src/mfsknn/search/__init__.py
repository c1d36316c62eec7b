"""Exact nearest rows: for these queries and these weighted columns, among the rows allowed, ties included."""

from mfsknn.search.engine import ALGORITHMS, Engine
from mfsknn.search.layout import MOST_MEMBERS, TIE, VOTE
from mfsknn.search.members import Members
from mfsknn.search.space import Queries, Space, group_runs

__all__ = ["ALGORITHMS", "MOST_MEMBERS", "TIE", "VOTE", "Engine", "Members", "Queries", "Space", "group_runs"]
