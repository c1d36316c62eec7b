import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from mfsknn.evaluation.errors import Confusion, over_folds
from mfsknn.tuning.folds import make_folds, ordered_folds

pytestmark = pytest.mark.filterwarnings("error")
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.permutation([0] * 60 + [1] * 39 + [2])
GROUPS = RANDOM.integers(25, size=100)


def as_lists(splits):
    return [(training.tolist(), test.tolist()) for training, test in splits]


def test_folds_are_stratified_and_repeatable():
    splits = make_folds(LABELS, seed=2**32 - 1, repeats=2)
    assert sorted(np.concatenate([test for _, test in splits[:10]])) == list(range(100))
    assert {(LABELS[test] == 0).sum() for _, test in splits} == {6}
    assert as_lists(splits[:10]) != as_lists(splits[10:])
    assert as_lists(splits[:10]) == as_lists(make_folds(LABELS, seed=2**32 - 1)) != as_lists(make_folds(LABELS, seed=1))


@pytest.mark.parametrize("how", [{"folds": 5}, {"test_share": 0.3}])
def test_groups_stay_together_however_they_are_coded(how):
    splits = make_folds(LABELS, seed=1, groups=GROUPS, **how)
    assert as_lists(splits) == as_lists(make_folds(7 - LABELS, seed=1, groups=90 - GROUPS, **how))
    for training, test in splits:
        assert not set(GROUPS[training]) & set(GROUPS[test])
        assert (len(training) + len(test), len(test)) == (100, pytest.approx(100 * how.get("test_share", 0.2), abs=7))


def test_hold_out():
    ((_, test),) = make_folds(LABELS, seed=0, test_share=0.3)
    assert np.bincount(LABELS[test]).tolist() == [18, 12]


def test_classes_too_small_for_any_fold():
    labels = np.array([0, 1, 2, 2])
    assert sorted(test.item() for _, test in make_folds(labels, seed=0, folds=4)) == [0, 1, 2, 3]
    assert [len(side) for side in make_folds(np.arange(3), seed=0, test_share=0.01)[0]] == [2, 1]


@pytest.mark.parametrize(
    "times", [RANDOM.integers(30, size=100), np.array([0] * 95 + [1, 2, 3, 4, 5], "datetime64[D]")]
)
def test_test_rows_are_later(times):
    splits = make_folds(LABELS, seed=0, folds=5, times=times)
    assert len(splits) == 5
    assert all(times[training].max() < times[test].min() for training, test in splits)
    assert sum(map(len, splits[-1])) == 100


def test_ordered_folds_are_those_of_scikit_learn():
    labels = LABELS % 2
    assert as_lists(ordered_folds(labels, 4)) == as_lists(StratifiedKFold(4).split(labels, labels))
    assert as_lists(ordered_folds(labels, 4, GROUPS)) == as_lists(StratifiedGroupKFold(4).split(labels, labels, GROUPS))


def test_counts_add_up_over_chunks():
    guesses = np.random.default_rng(1).integers(3, size=100)
    confusion = Confusion().add(LABELS[:30], guesses[:30]).add([None], [0]) + Confusion().add(LABELS[30:], guesses[30:])
    assert confusion.error_rate == np.mean(guesses != LABELS)
    assert confusion.balanced_accuracy == pytest.approx(balanced_accuracy_score(LABELS, guesses))
    assert (confusion.majority_error(), confusion.majority_error("1"), confusion.uneven) == (0.4, 0.61, True)


def test_the_interval_allows_for_shared_training_rows():
    # t(4) = 2.776445; the variance 0.00025 is multiplied by 1/5 + 1/4.
    margin = 2.776445 * (0.00025 * 0.45) ** 0.5
    assert over_folds([(errors, 10_000) for errors in range(1800, 2201, 100)]).interval == pytest.approx(
        (0.2 - margin, 0.2 + margin)
    )


@pytest.mark.parametrize("errors", [0, 1, 15])
@pytest.mark.parametrize("rounds", [1, 3])
def test_folds_that_agree_get_the_exact_interval_of_their_rows(errors, rounds):
    exact = binomtest(10 * errors, 150).proportion_ci()
    assert over_folds([(errors, 15)] * 10 * rounds, 1 / 9).interval == pytest.approx(tuple(exact))
