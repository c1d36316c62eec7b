"""The mode that has nothing to tune."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.judging import Record, judge, weighted
from mfsknn.models.auto.learning import Recipe, learn, one_blas_thread
from mfsknn.models.auto.sample import Sample, most_to_learn_from
from mfsknn.models.auto.voter import Blend
from mfsknn.models.mode import Fit
from mfsknn.progress import progress_bar
from mfsknn.threads import side_by_side
from mfsknn.tuning.results import Choice
from mfsknn.tuning.tuner import Tuner

_NEARLY_ALL = 0.8  # what was learned from this share of the rows is kept, not learned again


@dataclass(frozen=True)
class Auto:
    name: ClassVar[str] = "auto"
    description: ClassVar[str] = "the learned ensemble"
    is_random: ClassVar[bool] = True
    own_scoring: ClassVar[str | None] = "brier"
    recipe: ClassVar[Recipe] = Recipe()

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        sample, columns = Sample.of(tuner), tuner.space.values.shape[1]
        folds = list(sample.folds()) if tuner.rows_at_hand and self.recipe.judging else []
        lessons, whole = [taught for taught, _ in folds], np.arange(min(len(sample), most_to_learn_from(columns)))
        if not folds or len(lessons[-1]) < _NEARLY_ALL * len(whole):
            lessons.append(whole)
        blends = self._learn(tuner, sample, lessons)
        judged = zip(blends, folds, strict=False)
        records, blend = [judge(tuner.poll, blend, sample, held) for blend, (_, held) in judged], blends[-1]
        results = {}
        if records:
            record = sum(records[1:], records[0])
            weights = record.weights()
            results = _results(blend, record, len(tuner.poll.weights)) | {"weight": weights.tolist()}
            blend = weighted(blend, weights)
        return Fit(blend, {"members": blend.searches}, results)

    def _learn(self, tuner: Tuner, sample: Sample, lessons: list[Array]) -> list[Blend]:
        """A voter from each set of the sample's rows."""
        space, threads = tuner.space, tuner.poll.engine.threads
        with progress_bar("Learning the ensemble", len(lessons), tuner.poll.verbose) as advance, one_blas_thread():

            def learn_from(rows: Array) -> Blend:
                share = max(1, threads // len(lessons))
                blend = learn(sample.rows(rows), space.scaling.categorical, space.count, tuner.seed, self.recipe, share)
                advance(1)
                return blend

            return side_by_side([partial(learn_from, rows) for rows in lessons], threads)


def _results(blend: Blend, record: Record, classes: int) -> dict[str, list[Any]]:
    """Each candidate's negative Brier score, halved for two classes as in `Scorer`."""
    names, ks = zip(*((family.name, k) for family in blend.families for k in family.ks.tolist()), strict=True)
    scores = -np.diag(record.products) / (record.rows * (2 if classes == 2 else 1))
    return Choice(scores, np.full(len(ks), record.rows)).table({"family": names, "n_neighbors": ks})
