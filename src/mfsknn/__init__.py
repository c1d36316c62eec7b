"""Exact, very fast nearest-neighbour classification for real tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from mfsknn.estimators.auto import AutoMFSClassifier
    from mfsknn.estimators.classic import KNNClassifier, MFSClassifier, SequentialNNClassifier
    from mfsknn.estimators.loading import load
    from mfsknn.files import read_table

# Exported lazily: importing scikit-learn takes longer than a small job on the command line.
_HOMES = {
    "AutoMFSClassifier": "mfsknn.estimators.auto",
    "KNNClassifier": "mfsknn.estimators.classic",
    "MFSClassifier": "mfsknn.estimators.classic",
    "SequentialNNClassifier": "mfsknn.estimators.classic",
    "load": "mfsknn.estimators.loading",
    "read_table": "mfsknn.files",
}
__all__ = ["AutoMFSClassifier", "KNNClassifier", "MFSClassifier", "SequentialNNClassifier", "load", "read_table"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mfsknn' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
