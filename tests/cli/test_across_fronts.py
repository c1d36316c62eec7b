"""A model from `mfs fit`, used in Python."""

import pandas as pd

from mfsknn import load, read_table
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
