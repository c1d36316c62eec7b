"""What the page of each job holds."""

from collections.abc import Iterator
from typing import Any

from mfsknn import plots
from mfsknn.evaluation.comparison import Comparison
from mfsknn.evaluation.crossvalidation import Evaluation
from mfsknn.evaluation.errors import Confusion, exact_interval
from mfsknn.models.ensemble import Ensemble
from mfsknn.models.left_out import can_leave_out
from mfsknn.models.model import Model
from mfsknn.models.neighbours import Nearest
from mfsknn.plots.canvas import model_of
from mfsknn.plots.errors import in_order
from mfsknn.reports.page import Account, Headline, Listing, Page, Plot, drawn
from mfsknn.words import percent

_OPTIMISTIC = "The choice was made on these scores, so the best of them is optimistic."
_WIDENED = "The interval is widened because the splits share training rows."


def model_report(account: Account, model: Any, confusion: Confusion | None = None) -> str:
    """A model or estimator, with its `confusion` on test rows if they have labels."""
    fitted = model_of(model)
    if fitted is None:
        raise TypeError(f"A report needs a fitted estimator or model, not {type(model).__name__}.")
    page = Page("Classification", account, details=list(_model_plots(fitted)))
    if confusion is not None and confusion.rows:
        wrong = f"{confusion.errors:,} of {confusion.rows:,} wrong"
        majority_error = confusion.majority_error(str(fitted.classes[fitted.space.class_counts.argmax()]))
        interval = exact_interval(confusion.errors, confusion.rows)
        page.headlines = _headlines(confusion.error_rate, wrong, interval, majority_error, confusion)
        page.results = _by_class(confusion, "The test rows")
    return page.html()


def evaluation_report(account: Account, evaluation: Evaluation) -> str:
    """One mode's cross-validation."""
    folds = drawn("Error by split", f"Each split's test rows. {_WIDENED}", plots.plot_folds, evaluation)
    results = [folds] * (len(evaluation.folds) > 1) + _by_class(evaluation.confusion, "The test rows of all splits")
    return Page("Cross-validation", account, _evaluation_headlines(evaluation, "Error rate"), results).html()


def comparison_report(account: Account, comparison: Comparison) -> str:
    """Several modes on the same splits."""
    best = comparison.evaluations[comparison.best]
    head, *rows = comparison.table()
    caption = (
        "The p-value is of a paired t-test against the best, corrected for shared training rows. "
        "The lowest of several errors is a little optimistic."
    )
    results = [
        drawn("The modes compared", f"All on the same splits. {_WIDENED}", plots.plot_modes, comparison),
        Listing("Each mode", caption, head, rows),
        *_by_class(best.confusion, f"The best mode, {comparison.best}, on the test rows of all splits"),
    ]
    headlines = _evaluation_headlines(best, f"Lowest error: {comparison.best}")
    return Page("Comparison of modes", account, headlines, results).html()


def _model_plots(model: Model) -> Iterator[Plot]:
    results, voter = model.fit.results, model.fit.voter
    if any(results.get("n_rows", [])):
        if "param_subset_size" in results:
            yield drawn("Score against subset size", _OPTIMISTIC, plots.plot_subset_sizes, model)
        if isinstance(voter, Nearest) and "param_n_neighbors" in results:
            yield drawn("Score against k", _OPTIMISTIC, plots.plot_k, model)
        if model.fit.path:
            yield drawn("The selection path", _OPTIMISTIC, plots.plot_path, model)
    if isinstance(voter, Nearest) or not can_leave_out(model, None):
        return
    rows = "training rows, each left out of its own vote" + " with its whole group" * (
        model.register.groups is not None
    )
    if isinstance(voter, Ensemble):
        caption = f"On {rows}. If the line still climbs at its end, more members would help."
        yield drawn("Score against the number of members", caption, plots.plot_members, model)
    caption = f"What each column adds to the true class's vote, on {rows}. Columns that agree share the credit."
    yield drawn("Column importance", caption, plots.plot_importances, model)


def _evaluation_headlines(evaluation: Evaluation, name: str) -> list[Headline]:
    error, confusion = evaluation.error, evaluation.confusion
    detail = f"mean of {error.folds:,} splits" if error.folds > 1 else "on one split"
    interval = error.interval or exact_interval(confusion.errors, confusion.rows)
    return _headlines(error.mean, detail, interval, evaluation.majority_error, confusion, name)


def _headlines(
    error: float,
    detail: str,
    interval: tuple[float, float],
    majority_error: float,
    confusion: Confusion,
    name: str = "Error rate",
) -> list[Headline]:
    return [
        Headline(name, percent(error), [f"95% interval {' to '.join(map(percent, interval))}", detail]),
        Headline("Majority-class error", percent(majority_error), ["always the commonest training class"]),
        Headline("Balanced accuracy", percent(confusion.balanced_accuracy), ["the mean recall of the classes"]),
    ]


def _by_class(confusion: Confusion, rows: str) -> list[Plot | Listing]:
    sizes, recalls = confusion.class_sizes, confusion.recalls
    table = [
        [label, f"{sizes[label]:,}", f"{sizes[label] - confusion.counts[label, label]:,}", percent(recalls[label])]
        for label in in_order(list(sizes))
    ]
    return [
        drawn("Confusion matrix", f"{rows}, counted by true and predicted class.", plots.plot_confusion, confusion),
        Listing(
            "Each class", "Recall is the share of a class that is found.", ["Class", "Rows", "Wrong", "Recall"], table
        ),
    ]
