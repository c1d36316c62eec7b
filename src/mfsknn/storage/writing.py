"""From a model to its file."""

from dataclasses import replace
from numbers import Real

from mfsknn import __version__
from mfsknn.atomic import FilePath
from mfsknn.models.model import Model
from mfsknn.models.settings import Settings, UnsavedSplits
from mfsknn.storage.archive import write_archive
from mfsknn.storage.values import encode


def save_model(model: Model, path: FilePath) -> None:
    """Write to exactly `path`. What was there stays until the new file is complete."""
    space, fit, stream = model.space, model.fit, model.stream
    schema = model.schema.without_unused(space.values)
    arrays = {
        "values": space.values,
        "labels": space.labels,
        "ids": model.ids,
        "factors": space.scaling.factors,
        "blank": space.scaling.blank,
    }
    if model.register.groups is not None:
        arrays["groups"] = model.register.groups
    header = {
        "written_by": f"mfsknn {__version__}",
        "mode": encode(model.mode, arrays),
        "settings": encode(_storable(model.settings, model.seed), arrays),
        "seed": model.seed,
        "classes": encode(model.classes, arrays),
        "column_names": schema.names,
        "categories": sorted((position, vocabulary.texts) for position, vocabulary in schema.categories.items()),
        "dates": sorted(schema.dates),
        "voter": encode(fit.voter, arrays),
        "chosen": fit.chosen,
        "results": fit.results,
        "path": fit.path,
        "next_id": model.next_id,
        "row_names": None if model.names is None else model.names.tolist(),
        "stream": None if stream is None else {"refit_at": stream.refit_at, "classes": stream.classes},
        "settling": sorted(model.settling.items()),
        "layout": model.layout,
    }
    if schema.clocks:
        header["clocks"] = sorted(schema.clocks.items())
    write_archive(path, header, arrays)


def _storable(settings: Settings, seed: int) -> Settings:
    """Without the objects that only a pickle could hold."""
    cv, prior = settings.cv, settings.class_prior
    if not isinstance(cv, str | Real | UnsavedSplits):
        cv = UnsavedSplits(type(cv).__name__ if hasattr(cv, "split") else "a list of splits")
    return replace(
        settings,
        cv=cv,
        class_prior=prior.to_dict() if hasattr(prior, "to_dict") else prior,
        client=None,
        random_state=None if settings.random_state is None else seed,
    )
