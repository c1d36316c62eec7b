"""What the score that a model was tuned by is called."""

from mfsknn.models.model import Model
from mfsknn.tuning.scoring import SCORINGS

_NAMES = {"balanced_accuracy": "balanced accuracy", "brier": "negative Brier score", "auc": "AUC"}


def scoring_of(model: Model) -> str:
    """As `scoring` has it."""
    if model.mode.name == "auto":  # It always weighs its families by this.
        return "brier"
    scoring = SCORINGS[model.settings.scoring]
    return "balanced_accuracy" if scoring == "accuracy" and isinstance(model.settings.class_prior, str) else scoring


def score_name(model: Model) -> str:
    """In words. It ends in "accuracy" just if the score is a share of rows."""
    return _NAMES.get(
        scoring_of(model), "accuracy" if model.settings.class_prior is None else "class-weighted accuracy"
    )
