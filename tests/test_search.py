"""The search layer against the reference, by every method."""

import numpy as np
import pytest
import reference
from tables import KINDS, PLAIN_KINDS, Table, make_table

from mfsknn.options import METRICS, SCALES
from mfsknn.search import VOTE, Engine, Members, Space, bytescan, estimate, forest, planner, repeats

ENGINES = [Engine("scan", 1), Engine("tree", 2), Engine("auto", 3)]
SIZES = [2, 3, 31, 32, 33, 63, 64, 65, 130, 257, 700, 1100]


def space_of(table, scale="minmax"):
    return Space.fitted(table.train.copy(), table.labels, table.classes, table.categorical, scale)


def case(seed):
    """A table, its space, queries, their differences, and the rows allowed to each."""
    random = np.random.default_rng(seed)
    rows, scale = SIZES[seed % len(SIZES)], random.choice(SCALES)
    kinds = [KINDS, PLAIN_KINDS, ("smooth", "grid"), ("category", "gappy")][seed // len(SIZES) % 4]
    if seed >= 96:
        rows, kinds = 700 + seed, ("many category", "many category", "gappy category", "tenths")
    table = make_table(
        seed, rows, random.choice([1, 7, 8, 64, 65, 150]), random.integers(1, 14 if seed % 7 else 70), 4, kinds
    )
    space, test, skips, allowed = space_of(table, scale), table.test, None, None
    if seed % 5 < 2:
        left = random.permutation(rows)[:100]
        group = 1 if seed % 5 == 0 else max(1, rows // 5)
        test, skips = table.train[left], np.minimum((left[:, None] // group + [0, 1]) * group, rows)
        allowed = (np.arange(rows) < skips[:, :1]) | (np.arange(rows) >= skips[:, 1:])
    gaps = reference.differences(table.train, test, table.categorical, reference.spreads_of(table.train, scale))
    return table, space, space.queries(test, skips), gaps, allowed


def votes_of(engine, space, queries, members, metric):
    votes = np.zeros((members.ballots, len(queries), len(space.class_counts)), np.int64)
    engine.add_votes(space, queries, members, metric, votes)
    return votes


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(116))
def test_votes_match_the_reference_and_are_identical_by_every_method(seed, metric):
    table, space, queries, gaps, allowed = case(seed)
    random = np.random.default_rng(seed)
    draws = random.integers(0, gaps.shape[2], (7, random.integers(1, 2 * gaps.shape[2] + 1)))
    expected = reference.ensemble_shares(gaps, table.labels, table.classes, draws, metric, allowed)
    first, *others = (votes_of(engine, space, queries, Members(draws), metric) for engine in ENGINES)
    np.testing.assert_allclose(first[0] / (7 * VOTE), expected, atol=1e-12)
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(116))
def test_shares_credits_and_neighbours_match_the_reference(seed, metric):
    table, space, queries, gaps, allowed = case(seed)
    member, distance = Members(np.arange(gaps.shape[2])[None]), reference.distances(gaps, metric)
    ks, weights = [[1], [1, 2, 3, 5], [4, 10, 40]][seed % 7 % 3], ["uniform", "distance"][seed % 11 % 2]
    by_row = [reference.row_shares(distance, k, weights, allowed) for k in ks]
    usable = distance if allowed is None else np.where(allowed, distance, np.inf)
    k = min(ks[-1], int(np.isfinite(usable).sum(axis=1).min()))
    rows_found = []
    for engine in ENGINES:
        shares, _ = engine.shares(space, queries, member, metric, ks, weights == "distance")
        np.testing.assert_allclose(
            shares, reference.class_shares(np.array(by_row), table.labels, table.classes), atol=1e-12
        )
        credits = engine.credits(space, queries, member, metric, ks[-1], weights == "distance")
        np.testing.assert_allclose(credits, by_row[-1], atol=1e-12)
        lengths, rows = engine.neighbours(space, queries, member, metric, k, np.arange(space.count))
        np.testing.assert_allclose(lengths, np.sort(usable)[:, :k], rtol=1e-12)
        np.testing.assert_allclose(lengths, np.take_along_axis(usable, rows, 1), rtol=1e-12)
        rows_found.append(rows)
    assert all((rows == rows_found[0]).all() for rows in rows_found)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("size", [1e-140, 1e-22, 1e-13, 1e13, 1e16, 1e140])
def test_numbers_beyond_float32_are_still_exact(size, metric):
    table = make_table(1, 300, 70, 4, kinds=("smooth", "gappy"))
    table = table._replace(train=table.train * size, test=table.test * size)
    gaps = reference.differences(table.train, table.test, table.categorical, np.ones(4))
    space, draws = space_of(table, "none"), np.array([[0, 1, 2], [3, 3, 1], [0, 0, 0], [2, 2, 2]])
    for engine in ENGINES:
        votes = votes_of(engine, space, space.queries(table.test), Members(draws), metric)
        expected = reference.ensemble_shares(gaps, table.labels, table.classes, draws, metric)
        np.testing.assert_allclose(votes[0] / (4 * VOTE), expected, atol=1e-12)


@pytest.mark.parametrize(("gap", "share"), [(1e-8, 1.0), (1e-10, 0.5)])
def test_float64_decides_what_float32_cannot_see(gap, share):
    train = np.vstack([[[1.0], [-1.0 - gap]], np.arange(5.0, 300)[:, None]])
    table = make_table(0, len(train), 1, 1, kinds=("smooth",))
    table = table._replace(train=train, labels=np.minimum(np.arange(len(train)), 2), classes=3)
    space = space_of(table, "none")
    for engine in ENGINES:
        votes = votes_of(engine, space, space.queries(np.zeros((70, 1))), Members([[0]]), "euclidean")
        assert (votes[0, :, 0] == share * VOTE).all()


@pytest.mark.parametrize("columns", [3, 40])
def test_a_deep_tree_and_a_long_scan_agree_with_the_reference(columns):
    table = make_table(2, 40_000 // columns * 3, 70, columns, kinds=("smooth", "tenths"))
    gaps = reference.differences(table.train, table.test, table.categorical, reference.spreads_of(table.train))
    space, draws = space_of(table), np.arange(columns)[None]
    expected = reference.ensemble_shares(gaps, table.labels, table.classes, draws)
    for engine in ENGINES:
        votes = votes_of(engine, space, space.queries(table.test), Members(draws), "euclidean")
        np.testing.assert_allclose(votes[0] / VOTE, expected, atol=1e-12)


def test_a_tree_too_large_for_the_cache_finds_what_the_scan_finds():
    table = make_table(4, 300_000, 64, 9, kinds=("smooth", "grid", "gappy"))
    space, member, ids = space_of(table), Members(np.arange(9)[None]), np.arange(300_000)
    by_scan, by_tree = (
        engine.neighbours(space, space.queries(table.test), member, "euclidean", 3, ids) for engine in ENGINES[:2]
    )
    np.testing.assert_array_equal(by_tree, by_scan)


@pytest.mark.parametrize("closeness", [0, 1e-13, 1e-10, 1e-8, 3e-5, 1e-4, 3e-4])
@pytest.mark.parametrize("side", ["train", "test", "beyond"])
def test_chebyshev_rows_just_off_the_plateau(side, closeness):
    random = np.random.default_rng(0)
    cells = random.integers(0, 2, (400, 11)).astype(float)
    moved = (random.random(cells.shape) < 0.3) & ((np.arange(400) < 300) == (side == "train"))[:, None]
    cells += moved * (1 - 2 * cells) * (-closeness if side == "beyond" else closeness)
    table = Table(cells[:300], random.integers(0, 3, 300), cells[300:], np.zeros(11, bool), 3)
    gaps = reference.differences(table.train, table.test, table.categorical, np.ones(11))
    by_row = [reference.row_shares(reference.distances(gaps, "chebyshev"), k) for k in (1, 4)]
    space, member = space_of(table), Members(np.arange(11)[None])
    for engine in ENGINES:
        shares, _ = engine.shares(space, space.queries(table.test), member, "chebyshev", [1, 4], False)
        np.testing.assert_allclose(shares, reference.class_shares(np.array(by_row), table.labels, 3), atol=1e-12)


def test_kept_trees_stay_under_the_budget(monkeypatch):
    monkeypatch.setattr(forest, "BUDGET", 1_000_000)
    table = make_table(3, 2000, 20, 8, kinds=("smooth",))
    space, members = space_of(table), Members(np.random.default_rng(0).integers(0, 8, (30, 4)))
    queries = space.queries(table.test)
    by_tree = votes_of(Engine("tree"), space, queries, members, "euclidean")
    assert 0 < space.forest.size <= 1_000_000
    assert 0 < space.forest.grove(members).planted.sum() < 20
    np.testing.assert_array_equal(by_tree, votes_of(Engine("scan"), space, queries, members, "euclidean"))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("seed", range(8))
def test_the_scans_on_bytes_lose_no_row(seed, metric, monkeypatch):
    monkeypatch.setattr(estimate, "_MOST_REMEMBERED", 0)
    kinds = ("smooth", "tenths", "gappy", "gappy", "category", "gappy category")
    table, random = make_table(seed, 3000, 200, 12, kinds=kinds), np.random.default_rng(seed)
    levels = 248 + seed  # around the most that a byte holds
    codes = random.integers(0, levels, 3000), random.integers(-1, levels + 300, 200)
    train, test = (np.column_stack(parts) for parts in zip((table.train, table.test), codes, strict=True))
    test[random.random(test.shape) < 0.1] = np.nan
    far = (random.random(test.shape) < 0.1) & ~np.append(table.categorical, True)
    test[far] *= random.choice([1.5, 6, 1000], far.sum())
    table = Table(train, table.labels, test, np.append(table.categorical, True), table.classes)
    space, draws = space_of(table), random.integers(0, 13, (40, [3, 6, 12, 20][seed % 4]))
    queries, members = space.queries(test), Members(draws, separate=True)
    by_scan, by_tree = (votes_of(engine, space, queries, members, metric) for engine in ENGINES[:2])
    np.testing.assert_array_equal(by_scan, by_tree)
    gaps = reference.differences(train, test, table.categorical, reference.spreads_of(train))
    expected = reference.ensemble_shares(gaps, table.labels, table.classes, draws[:2], metric)
    np.testing.assert_allclose(by_scan[:2].mean(axis=0) / VOTE, expected, atol=1e-12)


def test_products_of_bytes_do_not_overflow_in_the_corners_of_the_grid(monkeypatch):
    monkeypatch.setattr(estimate, "_MOST_REMEMBERED", 0)
    random = np.random.default_rng(0)
    train, test = (random.beta(0.3, 0.3, (rows, 8)) for rows in (3000, 200))
    table = Table(train, random.integers(0, 50, 3000), test, np.zeros(8, bool), 50)
    space, draws = space_of(table), np.arange(8)[None]
    gaps = reference.differences(train, test, table.categorical, reference.spreads_of(train))
    votes = votes_of(ENGINES[0], space, space.queries(test), Members(draws), "euclidean")
    np.testing.assert_allclose(votes[0] / VOTE, reference.ensemble_shares(gaps, table.labels, 50, draws), atol=1e-12)


@pytest.mark.parametrize("times", [127, 128, 300])
def test_a_category_drawn_more_often_than_a_byte_holds(times):
    table = make_table(5, 9000, 70, 4, kinds=("category",))
    table = table._replace(categorical=np.arange(4) > 0)
    space, draws = space_of(table, "none"), np.repeat(np.arange(4), [100, times, 60, 70])[None]
    gaps = reference.differences(table.train, table.test, table.categorical, np.ones(4))
    votes = votes_of(ENGINES[0], space, space.queries(table.test), Members(draws), "euclidean")
    np.testing.assert_allclose(votes[0] / VOTE, reference.ensemble_shares(gaps, table.labels, 3, draws), atol=1e-12)


@pytest.mark.parametrize("metric", METRICS)
def test_equal_queries_get_the_vote_that_each_would_get_alone(metric, monkeypatch):
    table = make_table(6, 900, 2400, 6, kinds=("grid", "gappy category", "many category", "tenths"))
    table.test[::50, ~table.categorical] += 9
    space, draws = space_of(table), np.random.default_rng(0).integers(0, 6, (12, 3)).repeat(2, axis=0)
    queries, spread = space.queries(table.test).only(np.flatnonzero(np.arange(2400) % 9)), []
    monkeypatch.setattr(planner, "spread_votes", lambda *given: spread.append(repeats.spread_votes(*given)))
    by_scan, by_tree = (votes_of(engine, space, queries, Members(draws), metric) for engine in ENGINES[:2])
    assert spread
    np.testing.assert_array_equal(by_tree, by_scan)


@pytest.mark.parametrize("seed", range(40))
def test_a_coarse_grid_never_puts_a_missing_value_beyond_a_mismatch(seed, monkeypatch):
    monkeypatch.setattr(estimate, "_MOST_REMEMBERED", 0)
    random = np.random.default_rng(seed)
    # One far row sets the grid's step, near the size of a mismatch; the other rows lie on the grid.
    step, train = random.uniform(1, 2.5), random.integers(0, 2, (64, 7)) * random.uniform(1.2, 1.89)
    train[:, 0], train[0, 0] = 0, step * bytescan.TOP
    test = train[random.integers(1, 64, 500)]
    train[:, 1:][random.random((64, 6)) < 0.5] = test[:, 1:][random.random((500, 6)) < 0.5] = np.nan
    table = Table(train, np.arange(64), test, np.zeros(7, bool), 64)
    space, member = space_of(table, "none"), Members(np.arange(7)[None])
    by_scan, by_tree = (votes_of(engine, space, space.queries(test), member, "euclidean") for engine in ENGINES[:2])
    np.testing.assert_array_equal(by_scan, by_tree)
