"""What all the estimators share."""

from dataclasses import fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import column_or_1d, validate_data

from mfsknn.arrays import Array
from mfsknn.atomic import FilePath
from mfsknn.models.explanation import Explanation, explain
from mfsknn.models.importance import column_importances
from mfsknn.models.model import Model
from mfsknn.models.settings import RUN_OPTIONS, Settings
from mfsknn.models.training import train_model
from mfsknn.models.updating import add_rows, remove_rows
from mfsknn.storage import save_model
from mfsknn.table.labels import encode_classes


def _is_dask(table: Any) -> bool:
    return type(table).__module__.startswith("dask.")


def _in_memory(table: Any) -> Any:
    """NumPy would also compute a Dask frame, but lose its names and types."""
    return table.compute() if _is_dask(table) else table


class NearestNeighbourClassifier(ClassifierMixin, BaseEstimator):
    """The fitted state is one `Model`, replaced whole by `fit`; the fitted attributes are views of it."""

    _mode: ClassVar[Any]
    _fitted: Model
    client: Any

    def _keep(self, keywords: dict[str, Any]) -> None:
        for name, value in keywords.items():
            if name not in ("self", "__class__"):
                setattr(self, name, value)

    def _built(self, kind: Any) -> Any:
        """A mode or settings from the keywords of the same names."""
        return kind(**{field.name: getattr(self, field.name) for field in fields(kind) if hasattr(self, field.name)})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"client": None}  # a connection can't be copied

    def __sklearn_clone__(self) -> Self:
        """A clone shares the client."""
        unconnected = object.__new__(type(self))
        unconnected.__dict__.update(self.__dict__, client=None)
        clone = BaseEstimator.__sklearn_clone__(unconnected)
        clone.client = self.client
        return clone

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in self.__dict__

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} instance is not fitted yet. Call 'fit' first.")
        return self._fitted

    def _adopt(self, model: Model) -> Self:
        self._fitted, self.n_features_in_ = model, model.schema.width
        if model.schema.names is None:
            self.__dict__.pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = np.array(model.schema.names, object)
        return self

    def _running(self) -> Model:
        """The model, with the keywords that change no answer as they are now: they may be set after fitting."""
        model = self._model
        model.run_with(**{name: getattr(self, name) for name in RUN_OPTIONS})
        return model

    def _ready_for(self, X: Any) -> Model:
        """The model, once X's columns match it."""
        model = self._running()
        columns = X.columns.tolist() if isinstance(X, pd.DataFrame) else getattr(X, "columns", None)
        names = tuple(columns) if isinstance(columns, list) else None
        is_usual = (isinstance(X, np.ndarray) or names is not None) and X.shape[1:] == (model.schema.width,)
        # scikit-learn's check has the messages that its users know, but takes longer than a small prediction.
        if not (is_usual and names == model.schema.names) and len(getattr(X, "shape", "2D")) == 2:
            validate_data(self, X, reset=False, skip_check_array=True)
        return model

    def _labels(self, y: Any) -> Any:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        labels = np.asarray(y)
        if labels.dtype.kind in "US" and isinstance(y, list | tuple) and not all(isinstance(label, str) for label in y):
            labels = np.asarray(y, object)  # or NumPy would turn NaN and numbers into text
        return labels if labels.ndim == 1 else column_or_1d(labels, warn=True)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Keep the rows, and choose whatever is "auto". Tuning leaves out each of `groups` as a whole."""
        mode, settings = self._built(self._mode), self._built(Settings)
        return self._adopt(train_model(mode, settings, _in_memory(X), self._labels(y), groups=groups))

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add rows. New classes and categories may arrive at any time, so `classes` is optional."""
        X = _in_memory(X)
        if self.__sklearn_is_fitted__():
            add_rows(self._ready_for(X), X, self._labels(y), classes=classes)
            return self
        mode, settings = self._built(self._mode), self._built(Settings)
        return self._adopt(train_model(mode, settings, X, self._labels(y), classes=classes, streaming=True))

    def remove(self, ids: Any) -> Self:
        """Drop the rows with these `row_ids_`."""
        remove_rows(self._model, ids)
        return self

    def save(self, path: FilePath) -> None:
        """Write the model, training rows included, to one file that `mfsknn.load` and `mfs predict` read."""
        save_model(self._running(), path)

    def predict(self, X: Any) -> Any:
        """A label for each row; lazily for a Dask array or frame."""
        return self._lazily(X, probabilities=False) if _is_dask(X) else self._ready_for(X).predict(X)

    def predict_proba(self, X: Any) -> Any:
        """Vote shares, a column for each of `classes_`; lazily for a Dask array or frame."""
        return self._lazily(X, probabilities=True) if _is_dask(X) else self._ready_for(X).predict_proba(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy, for every type of label that `fit` takes."""
        truth, predicted = self._labels(y), self.predict(_in_memory(X))
        if predicted.dtype.kind in "OT" or truth.dtype.kind in "OT":  # scikit-learn takes only some of these
            both = np.concatenate([truth.astype(object), predicted.astype(object)])
            truth, predicted = np.split(encode_classes(both, len(both), None, None)[1], [len(truth)])
        return float(accuracy_score(truth, predicted, sample_weight=sample_weight))

    def _lazily(self, X: Any, probabilities: bool) -> Any:
        from mfsknn.estimators.lazy import predict_lazily

        no_rows = X._meta if hasattr(X, "map_partitions") else np.empty((0, *X.shape[1:]))
        return predict_lazily(self._ready_for(no_rows), X, probabilities)

    def explain(self, X: Any) -> Explanation:
        """Each row's vote, and the training rows that cast it."""
        X = _in_memory(X)
        return explain(self._ready_for(X), X)

    @property
    def classes_(self) -> Array:
        return self._model.classes

    @property
    def row_ids_(self) -> Array:
        """The ids of the rows held, oldest first."""
        return np.sort(self._model.ids)

    @property
    def layout_(self) -> Any:
        """How `mfs fit` read the training file, for `read_table(like=...)`; None after a fit in Python."""
        from mfsknn.files import Layout

        return None if self._model.layout is None else Layout.from_dict(self._model.layout)

    @property
    def seed_(self) -> int:
        """The `random_state` that repeats this fit."""
        return self._model.seed

    @property
    def metric_(self) -> str:
        if "metric" not in self._model.fit.chosen:
            raise AttributeError(f"The members of {type(self).__name__} have no one metric.")
        return str(self._model.fit.chosen["metric"])

    @property
    def cv_results_(self) -> dict[str, Any]:
        """Each candidate's tuning score and the rows that it was judged on, for `pandas.DataFrame`."""
        results = self._model.fit.results or {"mean_test_score": [], "rank_test_score": [], "n_rows": []}
        parameters = {
            name.removeprefix("param_"): cells for name, cells in results.items() if name.startswith("param_")
        }
        settings = [dict(zip(parameters, values, strict=True)) for values in zip(*parameters.values(), strict=True)]
        return {"params": settings} | {name: np.array(cells) for name, cells in results.items()}


class EnsembleClassifier(NearestNeighbourClassifier):
    """An estimator whose members look at different columns."""

    def column_importances(self, groups: Any = None) -> Array:
        """Each column's part in getting left-out training rows right; a method, because it takes time.

        A row's whole group is left out: of `groups`, one for each of `row_ids_`, or else of those given to `fit`.
        """
        return column_importances(self._running(), groups)
