"""A saved model as the estimator of its mode."""

from dataclasses import fields

from mfsknn.atomic import FilePath
from mfsknn.estimators.auto import AutoMFSClassifier
from mfsknn.estimators.base import NearestNeighbourClassifier
from mfsknn.estimators.classic import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.storage import load_model

_ESTIMATORS = (MFSClassifier, KNNClassifier, SequentialNNClassifier, AutoMFSClassifier)


def load(path: FilePath) -> NearestNeighbourClassifier:
    """The fitted estimator in a file from `save` or `mfs fit`. Nothing in the file is executed."""
    model = load_model(path)
    estimator = next(kind for kind in _ESTIMATORS if isinstance(model.mode, kind._mode))()
    keywords = vars(model.settings) | {field.name: getattr(model.mode, field.name) for field in fields(estimator._mode)}
    estimator.set_params(**{name: keywords[name] for name in estimator.get_params()})
    return estimator._adopt(model)
