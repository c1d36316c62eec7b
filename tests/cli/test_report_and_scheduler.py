import html
import json
import os
import re
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "command",
    [
        "'my data' test species -c 5 -ss 2",
        "cveval 'my data' species -knn --folds 3",
        "compare 'my data' species --modes 1nn --folds 3 --seed=7",
    ],
)
def test_a_report_ends_with_the_command_that_repeats_the_run(run, command):
    Path("train").rename("my data")
    first = run.json(f"{command} --report page.html")
    page = html.unescape(re.sub(r"<[^>]*>", "", Path("page.html").read_text()))
    error_rate = first.get("modes", {"1nn": first})["1nn"]["error_rate"]
    assert f"{error_rate:.2%}" in page
    assert "my data: 241 rows" in page
    (repeat,) = re.findall(r"mfs (.*--report.*)", page)
    assert len(re.findall(rf"-seed[ =]{first['seed']}\b", repeat)) == repeat.count("-seed") == 1
    assert re.sub(r'"seconds": [^,}]+', "", run(repeat)) == re.sub(r'"seconds": [^,}]+', "", json.dumps(first)) + "\n"


def test_a_report_never_replaces_an_input_and_fails_with_the_other_outputs(run, monkeypatch):
    def fail(*arguments):
        raise MemoryError

    for command in ("train test 0", "cveval train 0", "compare train 0"):
        assert "is an input file" in run.refusal(f"{command} --report train")
    monkeypatch.setattr("mfsknn.reports.model_report", fail)
    run.refusal("train test 0 -knn --report page.html")
    assert sorted(os.listdir()) == ["all", "test", "train"]


def test_a_scheduler_does_the_work_and_changes_no_answer(run):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    commands = {
        "train test 0 -c 30 --confidence 0.9": ("chosen", "confusion", "members_consulted"),
        "cveval all 0 -knn -kcv --folds 2": ("chosen", "auc"),
        "compare all 0 --modes 1nn --folds 2": ("best",),
    }
    with distributed.LocalCluster(**options) as cluster:
        for command, keys in commands.items():
            before = cluster.workers[0].state.executed_count
            there = run.json(f"{command} -seed 1 --scheduler {cluster.scheduler_address}")
            here = run.json(f"{command} -seed 1")
            assert cluster.workers[0].state.executed_count > before
            assert [there[key] for key in keys] == [here[key] for key in keys]


def test_a_scheduler_without_dask_is_explained(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "mfsknn.cluster", raising=False)
    assert "mfsknn[dask]" in run.refusal("train test 0 --scheduler ''")
