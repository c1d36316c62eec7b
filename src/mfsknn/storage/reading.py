"""From a file to a model. Anyone can compute a checksum and kernels check no bounds, so nothing is taken on trust."""

import os
from types import NoneType
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.atomic import FilePath
from mfsknn.models.checks import check_count
from mfsknn.models.mode import Fit
from mfsknn.models.model import Model
from mfsknn.models.register import Register
from mfsknn.models.settings import Settings
from mfsknn.models.stream import Stream
from mfsknn.options import METRICS, SEEDS
from mfsknn.search import Space
from mfsknn.storage.archive import UnreadableModel, read_verified, require, unpack
from mfsknn.storage.values import VOTERS, decode
from mfsknn.table.clocks import FORMS
from mfsknn.table.labels import check_classes
from mfsknn.table.scaling import Scaling
from mfsknn.table.schema import LARGEST_NUMBER, MOST_CATEGORIES, MOST_COLUMNS, Schema
from mfsknn.table.vocabulary import Vocabulary

_MOST_IDS = 2**62
_LARGEST_FACTOR = 1e300
_SCALARS = (str, int, float, bool, NoneType)


def load_model(path: FilePath) -> Model:
    """Raises ValueError for a file that is foreign, damaged or too new."""
    content = read_verified(path)
    try:
        header, arrays = unpack(content, path)
        del content
        return _model(header, arrays)
    except (UnreadableModel, MemoryError):
        raise
    except Exception as error:  # zipfile, json, NumPy and the constructors each refuse in their own way
        fault = str(error).rstrip(".") if type(error) is ValueError else "a part is missing or of the wrong kind"
        fault = "".join(letter if letter.isprintable() else " " for letter in fault[:200])
        raise ValueError(f"{os.fspath(path)} is damaged: {fault}. Restore a copy, or fit again.") from error


def _model(header: dict[str, Any], arrays: dict[str, Array]) -> Model:
    mode, settings = decode(header["mode"], arrays), decode(header["settings"], arrays)
    require(type(mode) in VOTERS and isinstance(settings, Settings), "it has no mode or no settings")
    classes = _classes(decode(header["classes"], arrays))
    settings.wanted_shares(classes)

    values = arrays.pop("values")
    require(values.ndim == 2 and values.dtype == np.float64, "its rows are not a table of numbers")
    rows, width = len(values), check_count("The number of columns", values.shape[1], 1, MOST_COLUMNS)
    require(rows <= (settings.window or rows), "it has more rows than its window")
    schema = _schema(header, width)
    scaling = Scaling(schema.categorical, _vector(arrays, "factors", "f8", width), _vector(arrays, "blank", "?", width))
    _check_rows(values, schema, scaling)
    labels = _vector(arrays, "labels", "u4", rows)
    require((labels < len(classes)).all(), "a row has a class that is not listed")

    register = _register(header, arrays, rows)
    fit = _fit(header, decode(header["voter"], arrays), VOTERS[type(mode)], width)
    seed, stream, layout = check_count("The seed", header["seed"], 0, SEEDS - 1), _stream(header), header["layout"]
    require(isinstance(layout, dict | None), "its layout is not an object")
    settling = {
        check_count("A column number", column, 0, width - 1): check_count("A number of values", count)
        for column, count in header["settling"]
    }
    space = Space(values, labels, len(classes), scaling)
    return Model(mode, settings, seed, schema, classes, space, fit, register, stream, layout, settling)


def _vector(arrays: dict[str, Array], name: str, dtype: str, length: int) -> Array:
    array = arrays.pop(name)
    require(array.dtype == dtype and array.shape == (length,), f"its {name} have the wrong type or length")
    return array


def _is_list_of(items: Any, kinds: tuple[type, ...], length: int | None = None) -> bool:
    return isinstance(items, list) and length in (None, len(items)) and set(map(type, items)) <= set(kinds)


def _classes(classes: Any) -> Array:
    require(isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes), "it has no classes")
    require(len(set(classes.tolist()) - {None}) == len(classes), "a class is missing or listed twice")
    check_classes(classes)
    require((classes[:-1] < classes[1:]).all(), "its classes are not in order")
    return classes


def _schema(header: dict[str, Any], width: int) -> Schema:
    names, categories, dates = header["column_names"], dict(header["categories"]), header["dates"]
    require(names is None or _is_list_of(names, (str,), width), "its column names don't match its columns")
    clocks = dict(header.get("clocks", []))
    require(all(form in FORMS for form in clocks.values()), "a column of times has an unknown form")
    for position in [*categories, *dates, *clocks]:
        check_count("A column number", position, 0, width - 1)
    for texts in categories.values():
        require(_is_list_of(texts, (str, NoneType)) and len(texts) <= MOST_CATEGORIES, "a category is not text")
        require(len(set(texts) - {None}) == len(texts) - texts.count(None), "a category is listed twice")
    vocabularies = {position: Vocabulary(texts) for position, texts in categories.items()}
    return Schema(width, None if names is None else tuple(names), vocabularies, frozenset(dates), clocks)


def _check_rows(values: Array, schema: Schema, scaling: Scaling) -> None:
    factors = scaling.factors
    is_usable = ((factors >= 0) & (factors <= _LARGEST_FACTOR)).all() and (factors[scaling.categorical] == 1).all()
    require(is_usable, "a column's scale is out of range")
    require(not ((values > LARGEST_NUMBER).any() or (values < -LARGEST_NUMBER).any()), "a number is out of range")
    require(np.isnan(values[:, scaling.blank]).all(), "a column marked as empty has values")
    for position, vocabulary in schema.categories.items():
        cells, listed = values[:, position], [code for code, text in enumerate(vocabulary.texts) if text is not None]
        require((np.isnan(cells) | np.isin(cells, listed)).all(), "a row has a category that is not listed")


def _register(header: dict[str, Any], arrays: dict[str, Array], rows: int) -> Register:
    ids = _vector(arrays, "ids", "i8", rows)
    groups = _vector(arrays, "groups", "i8", rows) if "groups" in arrays else None
    next_id, names = check_count("The next id", header["next_id"], 1, _MOST_IDS), header["row_names"]
    is_sound = ((ids >= 0) & (ids < next_id)).all() and np.diff(np.sort(ids)).all()
    require(is_sound, "its row ids repeat or are out of range")
    require(names is None or _is_list_of(names, (str, NoneType), len(ids)), "its row names don't match its rows")
    return Register(ids, next_id, None if names is None else np.array(names, object), groups)


def _fit(header: dict[str, Any], voter: Any, kind: type, width: int) -> Fit:
    require(type(voter) is kind, "its voter belongs to another mode")
    voter.check(width)
    chosen, results, path = header["chosen"], header["results"], header["path"]
    require(isinstance(chosen, dict) and chosen.get("metric", METRICS[0]) in METRICS, "its parameters are unknown")
    is_table = all(_is_list_of(cells, _SCALARS) for cells in results.values())
    require(is_table and len(set(map(len, results.values()))) <= 1, "its tuning results are not a table")
    require(_is_list_of(path, (dict,)), "its selection path is not a list of steps")
    for step in path:
        if step["column"] is not None:
            check_count("A column number", step["column"], 0, width - 1)
    return Fit(voter, chosen, results, path)


def _stream(header: dict[str, Any]) -> Stream | None:
    if header["stream"] is None:
        return None
    refit_at, classes = header["stream"]["refit_at"], check_count("A number of classes", header["stream"]["classes"], 0)
    return Stream(None if refit_at is None else check_count("The id of the next refit", refit_at, 0), classes)
