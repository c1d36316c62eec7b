"""Reading a file that follows a training file: rows to classify or to add."""

from collections import Counter
from collections.abc import Iterator

from mfsknn.files.grid import Block, Grid
from mfsknn.files.kinds import Values, convert, for_each_column
from mfsknn.files.layout import Layout
from mfsknn.files.table import Table
from mfsknn.files.training import Roles, add_row_facts, feature_frame
from mfsknn.table.spelling import MISSING
from mfsknn.words import counted, listed, quote


def read_following(grid: Grid, layout: Layout, roles: Roles, rows: int | None) -> Iterator[Table]:
    """Tables of at most `rows` rows, or one of all. A role's column is one of this file, not of the training file."""
    if roles.categorical or roles.numeric or roles.ignore:
        raise ValueError("the kinds of column are decided on the training file; leave out categorical, numeric, ignore")
    grid.conventions.usual_date_order = layout.date_order
    given = [
        None if column is None else grid.find(column)
        for column in (roles.class_column, roles.id_column, roles.group_column, roles.time_column)
    ]
    trained = [layout.class_column, layout.id_column, layout.group_column, layout.time_column]
    places = _places(grid, layout, given, trained)
    label, identity, group, time = (
        own if own is not None or usual is None else places.get(usual)
        for own, usual in zip(given, trained, strict=True)
    )
    features = {places[feature.column]: feature for feature in layout.features}
    if label in features:
        raise ValueError(f"{grid.name}: {grid.describe(label)} is a feature of the training file, not the class")
    as_text = {column for column, feature in features.items() if feature.kind in ("categorical", "coded")}
    as_text |= {column for column in (label, identity, group) if column is not None}
    unused = set(range(grid.width - grid.spare)) - {*features, label}
    ignored = {grid.names[column]: "not a feature in training" for column in sorted(unused)}

    def table_of(block: Block) -> Table:
        def values(column: int) -> Values:
            return convert(grid, block, column, features[column].kind, features[column])[1]

        frame = feature_frame(layout, list(for_each_column(grid, block, features, values).values()))
        table = Table(grid.name, frame, None, layout, grid.header is not None, ignored=ignored, notes=grid.notes)
        table.unlabelled = block.rows
        if label is not None:
            labels = block.texts(label)
            table.unlabelled = int(labels.counts[labels.among(MISSING)].sum())
            table.y = labels.cells(MISSING) if table.unlabelled < block.rows else None
        add_row_facts(table, grid, block, identity, group, time)
        return table

    empty = True
    for block in grid.blocks(as_text, rows):
        empty = False
        yield table_of(block)
    if empty:
        raise grid.no_rows()


def feature_columns(grid: Grid, layout: Layout) -> list[int]:
    """Where the training file's features stand in this file."""
    places = _places(grid, layout, [], [])
    return [places[feature.column] for feature in layout.features]


def _places(grid: Grid, layout: Layout, given: list[int | None], trained: list[int | None]) -> dict[int, int]:
    """From the training file's column numbers to this file's."""
    return _by_name(grid, layout) if grid.header and layout.header else _by_position(grid, layout, given, trained)


def _by_name(grid: Grid, layout: Layout) -> dict[int, int]:
    own = set(layout.names)
    places = {}
    for column, name in enumerate(layout.names):
        place = grid.named(name)
        # A loose match must not take a column that is another's by its exact name.
        if place is not None and (grid.names[place] == name or grid.names[place] not in own):
            places[column] = place
    features = {feature.column for feature in layout.features}
    claims = Counter(places.values())
    absent = [layout.names[column] for column in sorted(features) if claims[places.get(column, -1)] != 1]
    if absent:
        names = listed(list(map(quote, absent)), 5)
        raise ValueError(f"{grid.name} lacks the training file's column {names}; add it, with ? where it is unknown")
    return places


def _by_position(grid: Grid, layout: Layout, given: list[int | None], trained: list[int | None]) -> dict[int, int]:
    everything = list(range(len(layout.names)))
    used = grid.width - grid.spare
    width = max(used, min(grid.width - layout.spare_columns, len(everything) + sum(at is not None for at in given)))
    # The columns that the user points out are set aside, here and in the training file.
    own = [column for column in range(width) if column not in given]
    replaced = [usual for column, usual in zip(given, trained, strict=True) if column is not None]
    theirs = [column for column in everything if column not in replaced]
    without_class = [column for column in theirs if column != layout.class_column]
    for columns in (theirs, without_class, [feature.column for feature in layout.features]):
        if len(columns) == len(own) or (len(columns) < len(own) and own[len(columns)] >= used):
            return dict(zip(columns, own, strict=False))
    wanted = f"the training file has {len(everything)}; it needs the same, with or without the class"
    if layout.class_column is None:
        wanted = f"the model has {len(layout.features)} features; if one column is the class, say which"
    raise ValueError(f"{grid.name} has {counted(used, 'column')} but {wanted}")
