"""Keywords, labels and voters as JSON and back. What JSON lacks is an object with one entry, a tag and its content."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto import Auto, Blend, Derivation, Family, Recoding, Terms
from mfsknn.models.ensemble import MFS, Ensemble
from mfsknn.models.neighbours import KNN, Nearest
from mfsknn.models.selection import Selection
from mfsknn.models.settings import Settings, UnsavedSplits
from mfsknn.storage.archive import require

# The only classes that a file can ask for. Tags and field names are part of the format: a class may be renamed or
# moved freely, a new field needs a default, and any other change needs a new format version.
RECORDS: dict[str, Any] = {
    "settings": Settings,
    "unsaved splits": UnsavedSplits,
    "mfs mode": MFS,
    "knn mode": KNN,
    "selection mode": Selection,
    "auto mode": Auto,
    "ensemble voter": Ensemble,
    "nearest voter": Nearest,
    "blend voter": Blend,
    "family": Family,
    "derivation": Derivation,
    "recoding": Recoding,
    "terms": Terms,
}
VOTERS: dict[type, type] = {MFS: Ensemble, KNN: Nearest, Selection: Nearest, Auto: Blend}  # by mode
_TAGS = {kind: tag for tag, kind in RECORDS.items()}


def encode(value: Any, arrays: dict[str, Array]) -> Any:
    """Arrays are put in `arrays`, and referred to by name."""
    if isinstance(value, np.bool_):
        return bool(value)
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if type(value) in _TAGS:
        return {_TAGS[type(value)]: {field.name: encode(getattr(value, field.name), arrays) for field in fields(value)}}
    if isinstance(value, np.ndarray) and value.dtype.kind not in "OT":
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"array": name}
    if isinstance(value, Mapping):
        return {"mapping": [[encode(key, arrays), encode(item, arrays)] for key, item in value.items()]}
    if not np.iterable(value) or isinstance(value, bytes):
        raise TypeError(
            f"A model file can't hold {value!r}, of type {type(value).__name__}. Use text, numbers or booleans."
        )
    items = [encode(item, arrays) for item in value]
    return {"objects": items} if isinstance(value, np.ndarray) else {"tuple": items} if type(value) is tuple else items


def decode(value: Any, arrays: dict[str, Array]) -> Any:
    """Takes each array out of `arrays`, so that a file can't multiply one."""
    if isinstance(value, list):
        return [decode(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    ((tag, content),) = value.items()
    if tag == "array":
        return arrays.pop(content)
    if tag in RECORDS:
        require("client" not in content or content["client"] is None, "it names a cluster")
        return RECORDS[tag](**{name: decode(item, arrays) for name, item in content.items()})
    require(tag in ("tuple", "objects", "mapping") and isinstance(content, list), "it has a part of an unknown kind")
    items = decode(content, arrays)
    return tuple(items) if tag == "tuple" else dict(items) if tag == "mapping" else np.fromiter(items, object)
