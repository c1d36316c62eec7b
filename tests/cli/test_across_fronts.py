"""One table or model, used by several commands and in Python."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mfsknn import KNNClassifier, load, read_table
from mfsknn.cli import main


def test_a_frame_from_pandas_is_spelled_as_the_reader_would(tmp_path):
    data, path = tmp_path / "padded.csv", tmp_path / "model"
    data.write_text("word,code,size,y\n a,1.0,1,p\n b,1.0,1,q\n ?,1.0,1,r\n a,2.0,1,s\n a,?,1,t\n a,1.0,?,u\n")
    assert main(["fit", str(data), "y", "-knn", "--categorical", "code", "--model", str(path)]) == 0
    model, frame = load(path), pd.read_csv(data).drop(columns="y")
    assert model.kneighbors(frame)[0].max() == 0
    assert (
        model.predict(frame).tolist() == model.predict(read_table(data, like=model.layout_).X).tolist() == [*"pqrstu"]
    )


def test_times_mean_the_same_in_both_fronts(run):
    Path("races").write_text("time,y\n58:10,fast\n59:30,fast\n1:02:11,slow\n1:05:00,slow\n")
    Path("one").write_text("time\n59:00\n")
    races = pd.read_csv("races")
    KNNClassifier().fit(races[["time"]], races["y"]).save("from-python")
    run("fit races y -knn --model from-file")
    for model in ("from-python", "from-file"):
        assert load(model).predict(pd.read_csv("one")).tolist() == ["fast"]
        assert run(f"predict {model} one -o - --quiet") == "fast\n"
        assert run(f"explain {model} one").splitlines()[-1].split() == ["time", "59:00", "59:30"]


def test_every_command_leaves_out_the_headers_of_joined_files(run):
    parts = ["".join(f"{row / 4},{row % 5},{'ab'[row % 2]}\n" for row in range(start, start + 10)) for start in (0, 10)]
    Path("joined").write_text("".join(f"x,site,y\n{part}" for part in parts))
    Path("clean").write_text("x,site,y\n" + "".join(parts))
    for command in ("scale {} y", "min {}", "cex {} y", "trash {} y", "{0} {0} y -knn -o - --quiet"):
        assert run(command.format("joined")) == run(command.format("clean"))
    for name in ("joined", "clean"):
        run(f"cvsplit {name} y --group site --folds 2 -seed 1 --out {name}-folds")
    assert Path("joined-folds/test.0").read_text() == Path("clean-folds/test.0").read_text()
    run("fit clean y -knn --model model")
    assert run.json("update model --add joined")["new_classes"] == []


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("last", ["2024-03-01", "2024-03-01 09:30"])
def test_dates_as_categories_match_however_they_are_saved(run, unit, last):
    frame = pd.DataFrame({"wave": np.array(["2024-01-01", "2024-02-01", last], f"datetime64[{unit}]")})
    model = KNNClassifier(categorical_features="all").fit(frame, list("abc"))
    model.save("model")
    frame.to_csv("text", index=False)
    frame.to_parquet("parquet")
    frame.to_excel("book.xlsx", index=False)
    for name in ("text", "parquet", "book.xlsx"):
        assert run(f"predict model {name} -o - --quiet") == "a\nb\nc\n"
    for same in (frame.astype("category"), frame.astype(object), frame.astype("datetime64[us]")):
        assert model.predict(same).tolist() == list("abc")
