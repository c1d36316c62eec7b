import base64
import json
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from mfsknn import KNNClassifier, MFSClassifier, SequentialNNClassifier
from mfsknn.estimators.auto import AutoMFSClassifier
from mfsknn.evaluation.comparison import compare
from mfsknn.evaluation.errors import Confusion
from mfsknn.reports import Account, comparison_report, evaluation_report, model_report
from mfsknn.tuning.folds import make_folds

pytestmark = pytest.mark.filterwarnings("error")

SCRIPT = "<script>console.error('ran')</script>"
NAMES = ["<script>", "$x_{$", "_x", "=1+1", "体重", "]]>--><b>&amp;"]
LABELS = np.array(["<img src=a>", "$y^{$", "ジェンツー"])
ACCOUNT = Account(SCRIPT, [SCRIPT, "  a\x1b\udcff"], ["Mode: any"], [SCRIPT], f'mfs "{SCRIPT}" test.csv 0 -seed 1')
CODES = np.arange(90) % 3
X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 6)) + CODES[:, None], columns=NAMES)
y = LABELS[CODES]


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.plots = set(), [], {}
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        assert all(attributes.get(name, "data:").startswith("data:") for name in ("src", "href"))
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.plots[attributes["alt"].removeprefix("Plot: ")] = {text.text for text in svg.iterfind(".//{*}text")}

    def handle_data(self, data):
        self.texts += [data] if data.strip() else []


def report_of(model):
    model.fit(X[:60], y[:60])
    return model_report(ACCOUNT, model, Confusion().add(y[60:], model.predict(X[60:])))


@pytest.fixture(scope="module")
def comparison():
    return compare(X, y, make_folds(y, seed=0, folds=3), modes=["majority", "1nn", "fss"])


@pytest.fixture(scope="module")
def pages(comparison):
    return {
        "model": report_of(MFSClassifier(10, random_state=0)),
        "evaluation": evaluation_report(ACCOUNT, comparison.evaluations["1nn"]),
        "comparison": comparison_report(ACCOUNT, comparison),
    }


@pytest.mark.parametrize(
    ("model", "titles"),
    [
        (KNNClassifier(), []),
        (KNNClassifier("auto"), ["Score against k"]),
        (SequentialNNClassifier(), ["The selection path"]),
        (AutoMFSClassifier(), ["Column importance"]),
        (MFSClassifier(5, 2), ["Score against the number of members", "Column importance"]),
        (MFSClassifier(5), ["Score against subset size", "Score against the number of members", "Column importance"]),
    ],
)
def test_each_mode_gets_the_plots_that_apply(model, titles):
    assert list(Parsed(report_of(model)).plots) == ["Confusion matrix", *titles]


def test_users_text_stays_text_and_the_command_comes_last(pages):
    for page in pages.values():
        parsed = Parsed(page.encode().decode())
        assert not parsed.tags & {"script", "b"}
        assert {SCRIPT, "a\\x1b\\udcff", *LABELS} <= set(parsed.texts)
        assert parsed.texts[-1] == ACCOUNT.command
        assert set(LABELS) <= parsed.plots["Confusion matrix"]
    assert set(NAMES) <= Parsed(pages["model"]).plots["Column importance"]


@pytest.mark.parametrize("wrong", [0, 7, 40])
def test_the_error_on_test_rows_has_an_exact_interval(wrong):
    model = KNNClassifier().fit([[0], [1], [2]], ["a", "b", "b"])
    texts = Parsed(model_report(ACCOUNT, model, Confusion().add("a" * 40, "b" * wrong + "a" * (40 - wrong)))).texts
    low, high = binomtest(wrong, 40).proportion_ci()
    assert texts[texts.index("Error rate") + 1 :][:2] == [f"{wrong / 40:.2%}", f"95% interval {low:.2%} to {high:.2%}"]
    assert texts[texts.index("Majority-class error") + 1] == "100.00%"  # the commonest in training is b


def test_cross_validated_errors_come_with_their_intervals(pages, comparison):
    assert "95% interval {:.2%} to {:.2%}".format(*comparison.evaluations["1nn"].error.interval) in pages["evaluation"]
    texts = Parsed(pages["comparison"]).texts
    assert f"Lowest error: {comparison.best}" in texts
    for name, evaluation in comparison.evaluations.items():
        expected = [f"{evaluation.error.mean:.2%}", "{:.2%} to {:.2%}".format(*evaluation.error.interval)]
        assert texts[texts.index(name) + 1 :][:2] == expected


def test_one_split():
    comparison = compare(X, y, make_folds(y, seed=0, test_share=0.3), modes=["majority", "1nn"])
    assert list(Parsed(evaluation_report(ACCOUNT, comparison.evaluations["1nn"])).plots) == ["Confusion matrix"]
    assert "on one split" in Parsed(comparison_report(ACCOUNT, comparison)).texts


@pytest.mark.parametrize("model", [MFSClassifier(), KNNClassifier("auto"), SequentialNNClassifier()])
def test_one_training_row_and_no_test_labels(model):
    parsed = Parsed(model_report(Account("tiny"), model.fit(X[:1], y[:1])))
    assert not parsed.plots
    assert "Error rate" not in parsed.texts


def test_a_page_repeats_and_neither_uses_nor_changes_matplotlibs_state(pages, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    monkeypatch.delattr(matplotlib, "pyplot", raising=False)
    with matplotlib.rc_context({"text.usetex": True, "font.size": 40}):
        assert report_of(MFSClassifier(10, random_state=0)) == pages["model"]
        assert (matplotlib.rcParams["font.size"], matplotlib.rcParams["svg.fonttype"]) == (40, "path")


# Run in a frame around the page, which itself allows no script.
INSPECTOR = """<iframe src="page.html" width="800" height="600" onload="
    const page = this.contentDocument;
    document.querySelector('output').textContent = JSON.stringify({
        drawn: [...page.images].map(image => image.naturalWidth > 0),
        fits: page.documentElement.scrollWidth <= page.documentElement.clientWidth,
        fetched: this.contentWindow.performance.getEntriesByType('resource').length,
    })"></iframe><output></output>"""
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-sync --allow-file-access-from-files --enable-logging=stderr --dump-dom"
)


def in_browser(page, folder):
    """What the inspector found, and the console's messages. The page's policy turns any request into one of those."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    (folder / "page.html").write_text(page, "utf-8")
    (folder / "inspector.html").write_text(INSPECTOR)
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile, address = f"--user-data-dir={folder / 'profile'}", (folder / "inspector.html").as_uri()
    command = [chromium, *FLAGS.split(), *as_root, profile, address]
    run = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    return json.loads(re.search("<output>(.*)</output>", run.stdout)[1]), re.findall(":CONSOLE.*", run.stderr)


@pytest.mark.parametrize(("job", "images"), [("model", 4), ("evaluation", 2), ("comparison", 2)])
def test_the_page_loads_in_a_browser_without_errors_or_requests(pages, tmp_path, job, images):
    assert in_browser(pages[job], tmp_path) == ({"drawn": [True] * images, "fits": True, "fetched": 0}, [])


def test_the_browser_would_show_a_request(pages, tmp_path):
    found, console = in_browser(pages["evaluation"].replace("<body>", '<body><img src="other.png">'), tmp_path)
    assert found["drawn"] == [False, True, True]
    assert "other.png" in console[0]
