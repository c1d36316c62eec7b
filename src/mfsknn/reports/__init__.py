"""One self-contained HTML page about a run. Each function returns the page as text."""

from mfsknn.reports.jobs import comparison_report, evaluation_report, model_report
from mfsknn.reports.page import Account

__all__ = ["Account", "comparison_report", "evaluation_report", "model_report"]
