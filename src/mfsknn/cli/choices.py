"""The words that say what a model is and what tuning chose for it."""

from typing import TYPE_CHECKING, Any

from mfsknn.cli.text import aligned
from mfsknn.words import counted, listed, percent

if TYPE_CHECKING:
    from mfsknn.models.mode import Mode
    from mfsknn.models.model import Model

_NAMES = {"n_neighbors": "k", "n_features": "columns", "n_rows": "rows judged", "mean_test_score": "score"}


def parameter_name(keyword: str) -> str:
    return _NAMES.get(keyword, keyword).replace("_", " ")


def choice_words(chosen: dict[str, Any]) -> str:
    return ", ".join(
        f"{counted(len(value), 'column')} ({listed(value)})" if name == "columns" else f"{parameter_name(name)} {value}"
        for name, value in chosen.items()
    )


def mode_record(mode: "Mode") -> dict[str, Any]:
    import numpy as np

    # A model from Python may hold NumPy's numbers and arrays.
    return {
        "mode": mode.name,
        "parameters": {name: np.asarray(value).tolist() for name, value in vars(mode).items()},
    }


def _winner(model: "Model") -> int | None:
    """The place, among the tuning results, of the candidate that is in force."""
    results, chosen = model.fit.results, model.fit.chosen
    chosen = chosen | ({"n_features": len(chosen["columns"])} if "columns" in chosen else {})
    shared = [name for name in chosen if f"param_{name}" in results]
    for place, rows in enumerate(results.get("n_rows", []) if shared else []):
        if rows and all(results[f"param_{name}"][place] == chosen[name] for name in shared):
            return place
    return None


def model_record(model: "Model") -> dict[str, Any]:
    """Plain values for `json.dumps`."""

    results, winner = model.fit.results, _winner(model)
    cv = model.settings.cv if isinstance(model.settings.cv, str | int | float) else "splitter"
    record = mode_record(model.mode) | {"chosen": model.named_choices(), "tuning": None}
    if results:
        record["tuning"] = {
            "cv": None if model.mode.own_scoring else cv,
            "scoring": model.scoring,
            "score": None if winner is None else results["mean_test_score"][winner],
            "candidates": results,
        }
    return record | ({"path": model.named_path()} if model.fit.path else {}) | {"seed": model.seed}


def model_lines(model: "Model") -> list[str]:

    parameters, winner = choice_words(model.named_choices()), _winner(model)
    lines = [f"Mode: {model.mode.description}", f"{'Chosen' if model.fit.results else 'Parameters'}: {parameters}"]
    if winner is not None:
        score, rows = (model.fit.results[name][winner] for name in ("mean_test_score", "n_rows"))
        how = f"{model.score_name} on {counted(rows, 'left-out row')}"
        lines.append(f"  tuning score (optimistic): {_score(model, score)} {how}")
    if model.fit.path:
        sign = "+" if model.mode.name == "fss" else "-"
        steps = [
            f"{'all' if step['name'] is None else sign + step['name']} {_score(model, step['score'])}"
            for step in model.named_path()
        ]
        lines.append(f"  path: {listed(steps, 20)}")
    return [*lines, f"Seed: {model.seed}"]


def candidate_lines(model: "Model") -> list[str]:
    """Every candidate's tuning score, for -p."""

    results = model.fit.results
    if not results:
        return ["Nothing was tuned."]
    columns = {name.removeprefix("param_"): cells for name, cells in results.items() if name.startswith("param_")}
    if "column" in columns:
        columns["column"] = ["" if column is None else model.schema.name_of(column) for column in columns["column"]]
    columns["mean_test_score"] = [_score(model, score) for score in results["mean_test_score"]]
    columns["n_rows"] = results["n_rows"]
    if "weight" in results:
        columns["weight"] = list(map(percent, results["weight"]))
    rows = [list(map(str, row)) for row in zip(*columns.values(), strict=True)]
    return [f"Tuning scores ({model.score_name}):", *aligned([list(map(parameter_name, columns)), *rows])]


def _score(model: "Model", score: float) -> str:

    return percent(score) if model.score_name.endswith("accuracy") else f"{score:.4f}"
