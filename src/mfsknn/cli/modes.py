"""The flags that choose a mode and set its parameters."""

from argparse import ArgumentTypeError, Namespace
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from mfsknn.cli.arguments import Parser, UsageError, fraction, whole_number
from mfsknn.options import METRICS, SCALES, WEIGHTS
from mfsknn.words import listed

if TYPE_CHECKING:
    from mfsknn.models.mode import Mode

MODES = {
    "mfs": "multiple feature subsets: an ensemble of 1-NN members (default)",
    "knn": "k nearest neighbours",
    "fss": "1-NN with forward selection of columns",
    "bss": "1-NN with backward selection of columns",
    "auto": "an ensemble that learns which columns and distances to trust",
}
_CLASSIC = ("mfs", "knn", "fss", "bss")


class _Flag(NamedTuple):
    """`keyword` is the flag's name in the arguments and, for a flag with a value, the mode's or settings' own."""

    keyword: str
    modes: tuple[str, ...]
    options: dict[str, Any]


def _flag(keyword: str, modes: tuple[str, ...], text: str, **options: Any) -> _Flag:
    return _Flag(keyword, modes, (options or {"action": "store_const", "const": True}) | {"help": text})


def _cross_validation(word: str) -> str | int | float:
    for convert in (whole_number(2), fraction):
        with suppress(ArgumentTypeError):
            return convert(word)
    if word in ("race", "loo"):
        return word
    raise ArgumentTypeError(f"needs race, loo, a number of folds from 2, or a fraction such as 0.3, not {word!r}")


_COUNT = {"type": whole_number(1), "metavar": "N"}
_PARAMETERS = {
    "-c": _flag("n_estimators", ("mfs",), "members (default: 100)", **_COUNT),
    "-ss": _flag("subset_size", ("mfs",), "columns for each member", **_COUNT),
    "-sscv": _flag("choose_size", ("mfs",), "choose the subset size by cross-validation (default)"),
    "-sscv_spread": _flag("n_sizes", ("mfs",), "how many sizes to try (default: 10)", **_COUNT),
    "-swor": _flag("without_replacement", ("mfs",), "draw subsets without replacement"),
    "--confidence": _flag(
        "confidence", ("mfs",), "stop a row's vote once this sure of it, such as 0.99", type=fraction, metavar="P"
    ),
    "-k": _flag("n_neighbors", ("knn",), "neighbours (default: 1)", **_COUNT),
    "-kcv": _flag("choose_k", ("knn",), "choose k by cross-validation"),
    "--weights": _flag("weights", ("knn",), "of the neighbours (default: uniform)", choices=WEIGHTS),
    "--patience": _flag(
        "patience", ("fss", "bss"), "steps past the best score (default: 10)", type=whole_number(0), metavar="N"
    ),
}
_SETTINGS = {
    "--metric": _flag(
        "metric",
        _CLASSIC,
        "the distance, or auto to choose one (default: euclidean)",
        choices=(*METRICS, "auto"),
    ),
    "--scale": _flag("scale", _CLASSIC, "of numbers (default: minmax)", choices=SCALES),
    "--balance": _flag("balance", tuple(MODES), "treat the classes as equally common"),
    "--cv": _flag(
        "cv",
        _CLASSIC,
        "how to tune: race (default), loo, a number of folds, or a tuning set's share",
        type=_cross_validation,
        metavar="HOW",
    ),
    "--scoring": _flag(
        "scoring",
        _CLASSIC,
        "what tuning maximises: accuracy (default), balanced_accuracy, brier or auc",
        metavar="NAME",
    ),
}
_TUNING = ("--cv", "--scoring")
_CONFLICTS = (("-ss", "-sscv"), ("-ss", "-sscv_spread"), ("-k", "-kcv"))
# By Python keyword, the flags that aren't that keyword with dashes.
_FLAGS = {flag.keyword: name for name, flag in _PARAMETERS.items()} | {
    "replace": "-swor",
    "categorical_features": "--categorical",
    "groups": "--group",
    "group_column": "--group",
}


def as_flag(keyword: str, value: Any) -> str:
    """How the library's messages name an option on the command line."""
    flag = _FLAGS.get(keyword, f"--{keyword.replace('_', '-')}")
    if value is None or isinstance(value, bool):
        return flag
    return f"{flag} {','.join(map(str, value)) if isinstance(value, list) else value}"


def add_mode_flags(parser: Parser) -> None:
    group = parser.add_argument_group("mode")
    for mode, text in MODES.items():
        parser.add_original(f"-{mode}", group=group, action="append_const", const=mode, dest="modes", help=text)
    group = parser.add_argument_group("parameters of a mode")
    for name, flag in _PARAMETERS.items():
        options: dict[str, Any] = flag.options | {
            "dest": flag.keyword,
            "help": f"{_spelled(flag.modes)}: {flag.options['help']}",
        }
        if name.startswith("--"):
            group.add_argument(name, **options)
        else:
            parser.add_original(name, group=group, **options)
    add_settings_flags(parser)


def add_settings_flags(parser: Parser) -> None:
    group = parser.add_argument_group("distance and tuning")
    for name, flag in _SETTINGS.items():
        group.add_argument(name, dest=flag.keyword, **flag.options)


def _spelled(modes: tuple[str, ...]) -> str:
    return listed([f"-{mode}" for mode in modes])


def checked_mode(arguments: Namespace) -> str:
    """A key of MODES, once it is clear that every flag given has an effect."""
    mode, *others = dict.fromkeys(arguments.modes or ["mfs"])
    if others:
        raise UsageError(f"-{mode} and -{others[0]} are different modes; give one, or try them all with mfs compare")
    flags = _PARAMETERS | _SETTINGS
    given = [name for name, flag in flags.items() if getattr(arguments, flag.keyword) is not None]
    for name in given:
        if mode not in flags[name].modes:
            default = "" if arguments.modes else ", the default mode"
            raise UsageError(f"{name} is for {_spelled(flags[name].modes)} and has no effect with -{mode}{default}")
    for first, second in _CONFLICTS:
        if first in given and second in given:
            raise UsageError(f"{first} fixes what {second} would choose; give one of them")
    is_fixed = ("-ss" in given or (mode == "knn" and "-kcv" not in given)) and arguments.metric != "auto"
    for name in _TUNING:
        if is_fixed and name in given:
            cure = "add -kcv" if mode == "knn" else "leave out -ss"
            raise UsageError(f"{name} has no effect where nothing is tuned; {cure}, or leave out {name}")
    return mode


def check_settings(arguments: Namespace, modes: set[str], is_tuned: bool) -> None:
    """Refuse a flag that none of several modes uses."""
    for name, flag in _SETTINGS.items():
        is_used = modes & set(flag.modes) and (is_tuned or name not in _TUNING)
        if getattr(arguments, flag.keyword) is not None and not is_used:
            raise UsageError(f"{name} has no effect on the modes in --modes")


def _given(arguments: Namespace, flags: dict[str, _Flag]) -> dict[str, Any]:
    values = {flag.keyword: getattr(arguments, flag.keyword) for flag in flags.values() if "const" not in flag.options}
    return {keyword: value for keyword, value in values.items() if value is not None}


def mode_of(arguments: Namespace) -> "Mode":
    mode, keywords = checked_mode(arguments), _given(arguments, _PARAMETERS)
    if mode == "mfs":
        from mfsknn.models.ensemble import MFS

        return MFS(replace=not arguments.without_replacement, **keywords)
    if mode == "knn":
        from mfsknn.models.neighbours import KNN

        return KNN(**keywords | ({"n_neighbors": "auto"} if arguments.choose_k else {}))
    if mode == "auto":
        from mfsknn.models.auto import Auto

        return Auto()
    from mfsknn.models.selection import Selection

    return Selection("forward" if mode == "fss" else "backward", **keywords)


def settings_keywords(arguments: Namespace) -> dict[str, Any]:
    """For `Settings`; only those that were given."""
    return _given(arguments, _SETTINGS) | {
        "class_prior": "balanced" if arguments.balance else None,
        "random_state": arguments.seed,
    }
