"""Models in files. docs/saved-models.md gives the format."""

from mfsknn.storage.archive import locked
from mfsknn.storage.reading import load_model
from mfsknn.storage.writing import save_model

__all__ = ["load_model", "locked", "save_model"]
