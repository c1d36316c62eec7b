"""What was decided on a training file, so that later files are read alike."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from mfsknn.files.options import DATE_ORDERS, DECIMAL_MARKS
from mfsknn.table.dates import USUAL_FIRST_YEAR

# "coded" is categorical with numbers for values, where 1, 1.0 and 01 are all the category "1".
KINDS = ("numeric", "date", "categorical", "coded")


@dataclass(frozen=True)
class Feature:
    column: int
    kind: str
    unit: str = ""  # Written beside every number, such as "kg" or "$"; or the form of a time, such as "h:mm".
    first_year: int = USUAL_FIRST_YEAR  # Of the century in which years of two digits lie.


@dataclass(frozen=True)
class Layout:
    """Columns are numbered as in the training file, and `names` has all of them."""

    names: tuple[str, ...]
    header: bool
    features: tuple[Feature, ...]
    class_column: int | None = None
    id_column: int | None = None
    group_column: int | None = None
    time_column: int | None = None
    spare_columns: int = 0  # Empty ones at the right, not in `names`.
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    separator: str | None = None  # Of delimited text.

    def __post_init__(self) -> None:
        texts = (*self.names, *self.missing, *(feature.unit for feature in self.features))
        features = [feature.column for feature in self.features]
        roles = [self.class_column, self.id_column, self.group_column, self.time_column]
        columns = features + [column for column in roles if column is not None]
        checks = {
            "names": all(isinstance(text, str) for text in texts) and len(set(self.names)) == len(self.names),
            "column numbers": all(type(column) is int and 0 <= column < len(self.names) for column in columns),
            "features": 0 < len(features) == len(set(features)) and self.class_column not in features,
            "kinds": all(feature.kind in KINDS for feature in self.features),
            "years": all(type(feature.first_year) is int for feature in self.features),
            "header": isinstance(self.header, bool),
            "spare columns": type(self.spare_columns) is int and self.spare_columns >= 0,
            "conventions": self.decimal in (None, *DECIMAL_MARKS) and self.date_order in (None, *DATE_ORDERS),
        }
        if faults := [part for part, sound in checks.items() if not sound]:
            raise ValueError(f"not a valid layout of columns: see its {' and '.join(faults)}")

    @classmethod
    def of_features(
        cls, names: Sequence[str] | int, kinds: Sequence[str] | None = None, units: Mapping[int, str] | None = None
    ) -> "Layout":
        """For a model that was not fitted on a file: its features' names or count, KINDS (numeric) and units."""
        titles = tuple(map(str, range(names) if isinstance(names, int) else names))
        kinds = ["numeric"] * len(titles) if kinds is None else kinds
        if len(kinds) != len(titles):
            raise ValueError(f"{len(kinds)} kinds were given for {len(titles)} features")
        features = tuple(Feature(column, str(kind), (units or {}).get(column, "")) for column, kind in enumerate(kinds))
        return cls(titles, not isinstance(names, int), features)

    @property
    def feature_names(self) -> list[str]:
        return [self.names[feature.column] for feature in self.features]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for `json.dumps`."""
        return asdict(self)

    @classmethod
    def from_dict(cls, record: Any) -> "Layout":
        """The inverse of `to_dict`. Anything else raises ValueError."""
        try:
            if not all(isinstance(record[part], list | tuple) for part in ("names", "features", "missing")):
                raise TypeError("names, features and missing must be lists")
            features = tuple(Feature(**feature) for feature in record["features"])
            lists = {"names": tuple(record["names"]), "missing": tuple(record["missing"]), "features": features}
            return cls(**(record | lists))
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a valid layout of columns: {error}") from None
