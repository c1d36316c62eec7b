"""Reading a training file, on which every decision about columns is made."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.identifiers import (
    FEWEST_ROWS,
    gives_class_away,
    has_id_name,
    is_frame_index,
    is_number_id,
    is_text_id,
)
from mfsknn.files.kinds import Values, categories, convert, decide_kind, for_each_column
from mfsknn.files.labels import look_alikes, training_labels
from mfsknn.files.layout import Feature, Layout
from mfsknn.files.table import Table
from mfsknn.options import option
from mfsknn.table.spelling import MISSING
from mfsknn.words import counted, quote

Column = int | str


@dataclass
class Roles:
    """What the user said about columns."""

    class_column: Column | None = None
    categorical: Iterable[Column] = ()
    numeric: Iterable[Column] = ()
    ignore: Iterable[Column] = ()
    id_column: Column | None = None
    group_column: Column | None = None
    time_column: Column | None = None

    def __post_init__(self) -> None:
        self.categorical, self.numeric, self.ignore = (
            tuple(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else (columns,)
            for columns in (self.categorical, self.numeric, self.ignore)
        )

    @property
    def names(self) -> list[str]:
        """The columns given by name, which only a header can supply."""
        single = (self.class_column, self.id_column, self.group_column, self.time_column)
        columns = (*single, *self.categorical, *self.numeric, *self.ignore)
        return [column for column in columns if isinstance(column, str) and not column.isdecimal()]


def read_training(grid: Grid, roles: Roles) -> Table:
    label, identity, group, time = (
        None if column is None else grid.find(column)
        for column in (roles.class_column, roles.id_column, roles.group_column, roles.time_column)
    )
    categorical, numeric = ({grid.find(column) for column in given} for given in (roles.categorical, roles.numeric))
    if both := categorical & numeric:
        raise ValueError(
            f"{grid.name}: {grid.describe(min(both))} can't be both {option('numeric')} and {option('categorical')}"
        )
    reasons = {grid.find(column): "on request" for column in roles.ignore}
    reasons |= {at: role for at, role in ((identity, "id"), (group, "group"), (time, "time")) if at is not None}
    if label in reasons:
        raise ValueError(f"{grid.name}: {grid.describe(label)} is the class, so it can't have another role too")
    declared = dict.fromkeys(grid.declared_numeric, "numeric") | dict.fromkeys(grid.declared_categorical, "categorical")
    declared |= dict.fromkeys(numeric, "numeric") | dict.fromkeys(categorical, "categorical")

    as_text = {at for at, kind in declared.items() if kind == "categorical"} | {label, identity, group}
    block = grid.whole({column for column in as_text if column is not None})
    file_rows, labels = block.rows, None
    if label is not None:
        block = _labelled(grid, block, label)
        labels = training_labels(grid, block, label, declared.get(label) == "categorical")

    candidates = [column for column in range(grid.width) if column != label and column not in reasons]
    features = _features(grid, block, candidates, declared, categorical | numeric, reasons)
    width = max(grid.width - grid.spare, 1 + max(*features, *(at or 0 for at in (label, identity, group, time))))
    layout = Layout(
        names=tuple(grid.names[:width]),
        header=grid.header is not None,
        features=tuple(feature for feature, _ in features.values()),
        class_column=label,
        id_column=identity,
        group_column=group,
        time_column=time,
        spare_columns=grid.width - width,
        decimal=grid.conventions.decimal,
        date_order=grid.conventions.date_order,
        missing=tuple(sorted(grid.conventions.missing - MISSING)),
        separator=grid.separator,
    )
    table = Table(
        grid.name,
        feature_frame(layout, [values for _, values in features.values()]),
        None if labels is None else labels.cells(),
        layout,
        layout.header,
        ignored={grid.names[column]: reasons[column] for column in sorted(reasons) if column < width},
        unlabelled=file_rows - block.rows,
        notes=grid.notes,
    )
    add_row_facts(table, grid, block, identity, group, time)
    for column, facts, role in ((group, table.groups, "group"), (time, table.times, "time")):
        if column is not None and facts is not None and (absent := pd.isna(facts)).any():
            raise grid.fault(block, int(np.argmax(absent)), column, f"this row has no {role}; give it one or remove it")
    if labels is not None and group is None:
        _point_to_groups(grid, features, labels)
    for column, (_, values) in features.items():
        if isinstance(values, pd.Categorical) and (alike := look_alikes(values.categories[:1000])):
            grid.notes.append(f"{grid.describe(column)}: {' and '.join(map(quote, alike[0]))} are different values")
    return table


def feature_frame(layout: Layout, columns: list[Values]) -> pd.DataFrame:
    # pandas gathers columns of one type by copying them, which pays only where they are many.
    return pd.DataFrame(dict(zip(layout.feature_names, columns, strict=True)), copy=len(columns) > 100)


def add_row_facts(
    table: Table, grid: Grid, block: Block, identity: int | None, group: int | None, time: int | None
) -> None:
    """Give the table the ids, groups and times that stand in these columns."""
    if identity is not None:
        table.ids = block.texts(identity).cells(grid.conventions.missing)
    if group is not None:
        groups = categories(grid, block.texts(group), coded=False)
        table.groups = np.array([*groups.categories, None], dtype=object)[groups.codes]
    if time is not None:

        def times(column: int) -> Values:
            return convert(grid, block, column, decide_kind(grid, block, column, "numeric") or "numeric")[1]

        table.times = for_each_column(grid, block, [time], times)[time]


def _labelled(grid: Grid, block: Block, column: int) -> Block:
    labels = block.texts(column)
    unlabelled = labels.among(MISSING)
    if unlabelled.all():
        raise ValueError(f"{grid.name}: no row has a label in {grid.describe(column)}; choose another class column")
    return block.only(~unlabelled[labels.codes]) if unlabelled.any() else block


def _features(
    grid: Grid, block: Block, columns: list[int], declared: dict[int, str], vouched: set[int], reasons: dict[int, str]
) -> dict[int, tuple[Feature, Values]]:
    """The columns worth keeping, converted. Why the others are not is added to `reasons`."""
    kinds = {column: decide_kind(grid, block, column, declared.get(column)) for column in columns}
    reasons |= {column: "no values" for column, kind in kinds.items() if kind is None}
    filled = {column: kind for column, kind in kinds.items() if kind is not None}
    if not filled:
        raise ValueError(
            f"{grid.name} has no column to learn from: of its {counted(grid.width, 'column')}, none has values and is "
            f"neither the class nor left out; if its cells were not told apart, give the {option('separator')}"
        )
    suspects = set(filled) - vouched if block.rows >= FEWEST_ROWS and len(filled) > 1 else set()
    # Text ids go first, unconverted: invoice numbers of which a few have a letter are no column of stray texts.
    ids = {
        column
        for column in suspects
        if isinstance(cells := block.columns[column], Texts)
        and (filled[column] in ("categorical", "coded") or (filled[column] != "date" and _has_id_name(grid, column)))
        and is_text_id(cells, grid.conventions.missing)
    }
    kept = [column for column in filled if column not in ids]
    features = for_each_column(grid, block, kept, lambda column: convert(grid, block, column, filled[column]))
    ids |= {
        column
        for column, (feature, values) in features.items()
        if column in suspects and feature.kind == "numeric" and _are_ids(grid, column, values)
    }
    if len(ids) == len(filled):
        raise ValueError(
            f"{grid.name}: every column but the class looks like an id; "
            f"name those that are features with {option('numeric')} or {option('categorical')}"
        )
    reasons |= dict.fromkeys(ids, "looks like an id")
    return {column: converted for column, converted in features.items() if column not in ids}


def _are_ids(grid: Grid, column: int, numbers: np.ndarray) -> bool:
    if column == 0 and grid.header and is_frame_index(grid.header[0], numbers):
        return True
    return is_number_id(numbers, _has_id_name(grid, column))


def _has_id_name(grid: Grid, column: int) -> bool:
    """A first column without a name is the index of pandas or R."""
    return grid.header is not None and (has_id_name(grid.header[column]) or (column == 0 and not grid.header[0]))


def _point_to_groups(grid: Grid, features: dict[int, tuple[Feature, Values]], labels: Texts) -> None:
    for column, (feature, values) in features.items():
        if feature.kind == "numeric" and _has_id_name(grid, column):
            values = pd.Categorical(values)
        if isinstance(values, pd.Categorical) and gives_class_away(values.codes, labels.codes):
            example = quote(str(values.categories[0]).removesuffix(".0"))
            grid.notes.append(
                f"{grid.describe(column)} alone nearly gives the class; if rows with one value, such as {example}, "
                f"belong together, use {option('group_column', column)}"
            )
