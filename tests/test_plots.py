from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.exceptions import NotFittedError

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier, plots
from mfsknn.evaluation.comparison import compare
from mfsknn.tuning.folds import make_folds

pytestmark = pytest.mark.filterwarnings("error")

ODD = ["<script>", "$x_{$", "_x", "=1+1", "long name " * 30, "long name " * 40, "体重", "вес\x1b\n"]
SHOWN = {*ODD[:4], "long name lon…me long name ", "long name lon…me long name  (2)", "体重", "вес\\x1b\\n"}


def table(rows=120, columns=6):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(rows, columns)), random.integers(0, 2, rows)
    X[:, :3] += 1.5 * y[:, None]
    return X, y


def legible(ax):
    """The texts that are drawn, once it is clear that each lies within the figure and touches no other."""
    figure, boxes = ax.figure, {}
    FigureCanvasAgg(figure).draw()
    hidden = set()
    for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
        low, high = sorted(axis.get_view_interval())
        hidden |= {tick.label1 for tick in axis.majorTicks if not low <= tick.get_loc() <= high}
    for text in figure.findobj(Text):
        if text.get_visible() and text.get_text() and text not in hidden:
            boxes[text] = text.get_window_extent().padded(-0.5)
            assert figure.bbox.count_contains(boxes[text].corners()) == 4, text
    assert not [(one, other) for one, other in combinations(boxes, 2) if boxes[one].overlaps(boxes[other])]
    assert ax.get_xlabel()
    assert ax.get_ylabel()
    return {text.get_text() for text in boxes}


def line(ax, start):
    return next(line for line in ax.lines if line.get_label().startswith(start)).get_xydata()


def test_candidates_dropped_from_a_race_are_told_apart():
    model = MFSClassifier(15, random_state=0).fit(*table(1500, 30))
    results = pd.DataFrame(model.cv_results_).set_index("param_subset_size")
    finished = results["n_rows"] == results["n_rows"].max()
    assert not finished.all()
    for source in (model, model.cv_results_):
        ax = plots.plot_subset_sizes(source, ax=Figure())
        np.testing.assert_array_equal(line(ax, "Euclidean")[:, 1], results["mean_test_score"].where(finished))
        np.testing.assert_array_equal(ax.lines[0].get_ydata(), results["mean_test_score"])
        assert line(ax, "chosen")[0, 0] == model.subset_size_
        assert any(text.startswith(f"dropped ({results['n_rows'].min()}") for text in legible(ax))


def test_k_has_a_line_for_each_metric():
    model = KNNClassifier("auto", metric="auto", scoring="auc").fit(*table())
    ax = plots.plot_k(model, ax=Figure())
    for metric, own in pd.DataFrame(model.cv_results_).groupby("param_metric"):
        np.testing.assert_array_equal(line(ax, metric.capitalize()), own[["param_n_neighbors", "mean_test_score"]])
    assert {"Tuning AUC", f"chosen: {model.n_neighbors_}, {model.metric_.capitalize()} (120 rows)"} <= legible(ax)
    assert "dropped" not in str(legible(ax))


def test_members_and_no_score_above_100_percent():
    X, y = table()
    ax = plots.plot_members(MFSClassifier(30, 3, random_state=0).fit(X + 50 * y[:, None], y), ax=Figure())
    assert line(ax, "judged on 120")[[0, -1]].round(9).tolist() == [[1, 1], [30, 1]]
    assert max(float(text[:-1]) for text in legible(ax) if text.endswith("%")) == 100


@pytest.mark.parametrize(("direction", "columns"), [("forward", 1), ("forward", 8), ("backward", 8), ("backward", 45)])
def test_the_path_marks_the_columns_kept(direction, columns):
    model = SequentialNNClassifier(direction, patience=50).fit(*table(40, columns))
    ax, scores = plots.plot_path(model, ax=Figure()), [step["score"] for step in model.path_]
    assert line(ax, "score")[:, int(columns > 40)].tolist() == scores
    assert line(ax, "kept")[0, int(columns > 40)] == pytest.approx(max(scores))
    assert f"kept: {model.support_.sum()} of {columns} columns" in legible(ax)
    assert scores == line(plots.plot_path(model.path_, ax=Figure()), "score")[:, int(columns > 40)].tolist()


def test_importances_are_ranked_and_cut():
    ax = plots.plot_importances(np.arange(279) / 38781, ax=Figure())
    assert [label.get_text() for label in ax.get_yticklabels()[:2]] == ["278", "277"]
    assert [bar.get_width() for bar in ax.patches] == (np.arange(278, 253, -1) / 38781).tolist()
    assert "Top 25 of 279 columns" in legible(ax)
    assert {"a", "b"} <= legible(plots.plot_importances([0, 0], ["a", "b"], ax=Figure()))


def test_the_confusion_matrix_has_true_classes_down_and_numbers_in_order():
    ax = plots.plot_confusion([10, 10, 10, 2], [10, 2, 2, 7], ax=Figure())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["2", "7", "10"]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {(1, 0): "1", (0, 2): "2", (2, 2): "1"}


@pytest.mark.parametrize("name", ["{}", "the class called {}"])
def test_many_classes_with_large_counts_stay_legible(name):
    truth = np.repeat(np.arange(40), 1200)
    predicted = np.where((truth >= 10) & (np.arange(len(truth)) % 2 == 0), truth ^ 1, truth)
    names = np.array([name.format(label) for label in range(40)])
    texts = legible(plots.plot_confusion(names[truth], names[predicted], ax=Figure()))
    assert {"The 30 most confused of 40 classes", "600", names[10], names[39]} <= texts
    assert names[9] not in texts


def test_modes_and_folds():
    X, y = table()
    comparison = compare(X, y, make_folds(y, seed=0, folds=5), modes=["majority", "1nn", "knn"])
    best = comparison.evaluations[comparison.best]
    ax = plots.plot_modes(comparison, ax=Figure())
    assert ax.get_yticklabels()[0].get_text() == comparison.best
    assert tuple(line(ax, "95%")[:, 0]) == best.error.interval
    assert {"1nn", "knn"} <= legible(ax)
    ax = plots.plot_folds(best, ax=Figure())
    assert line(ax, "one split")[:, 1].tolist() == best.error_rates
    assert "mean" in legible(ax)


def test_odd_names_stay_text():
    X, y = table(columns=len(ODD))
    frame = pd.DataFrame(X, columns=ODD)
    assert legible(plots.plot_importances(MFSClassifier(10, random_state=0).fit(frame, y), ax=Figure())) >= SHOWN
    assert legible(plots.plot_confusion(ODD, ODD[::-1], ax=Figure())) >= SHOWN
    assert "+ $x_{$" in legible(plots.plot_path(SequentialNNClassifier().fit(frame, y), ax=Figure()))


def test_axes_are_used_as_given_or_made_by_pyplot():
    figure = Figure((9, 3))
    left, right = figure.subplots(1, 2)
    assert plots.plot_importances([0.4, 0.6], ax=right) is right
    assert (len(left.patches), len(right.patches), figure.get_figwidth()) == (0, 2, 9)
    pyplot.switch_backend("agg")
    assert plots.plot_importances([0.4, 0.6]).figure is pyplot.gcf()
    pyplot.close()


@pytest.mark.parametrize("plot", [plots.plot_k, plots.plot_subset_sizes, plots.plot_path, plots.plot_members])
def test_a_plot_that_does_not_apply_says_so(plot):
    with pytest.raises(ValueError, match=r"no tuning scores|no selection path|MFS only"):
        plot(KNNClassifier().fit(*table()))
    with pytest.raises(NotFittedError):
        plot(KNNClassifier())
