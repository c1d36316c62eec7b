"""Files that are damaged, foreign, too new, or sound in their checksum and lying in their contents."""

import copy
import hashlib
import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from saved_models import ESTIMATORS, FOLDER, QUERIES, fitted, make_rows

from mfsknn import load
from mfsknn.models.updating import add_rows
from mfsknn.storage import load_model, reading
from mfsknn.storage.archive import HEADER, unpack, write_archive

GOOD = (FOLDER / "format1-mfs.npz").read_bytes()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def assert_refused(path, message):
    with pytest.raises(ValueError, match=message) as refusal:
        load_model(path)
    assert str(refusal.value).startswith(str(path))
    assert str(refusal.value).isprintable()


def sealed(content):
    return content[:-64] + hashlib.sha256(content[:-64]).hexdigest().encode()


def rezipped(replacements, compression=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(GOOD)) as source, zipfile.ZipFile(buffer, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, replacements.get(name) or source.read(name), compression * (name in replacements))
        archive.comment = source.comment
    return sealed(buffer.getvalue())


def npy(descr, shape, content=b""):
    buffer = io.BytesIO()
    np.lib.format.write_array_header_1_0(buffer, {"descr": descr, "fortran_order": False, "shape": shape})
    return buffer.getvalue() + content


def test_a_cut_or_a_changed_bit_anywhere_is_refused(path):
    for place in [*range(0, len(GOOD), 13), *range(len(GOOD) - 100, len(GOOD))]:
        for content in (GOOD[:place], GOOD[:place] + bytes([GOOD[place] ^ 1 << place % 8]) + GOOD[place + 1 :]):
            path.write_bytes(content)
            assert_refused(path, "is damaged" if place > 40 else "is damaged|not an mfsknn model")


@pytest.mark.parametrize(
    "write",
    [lambda file: file.write(b"a,b\n1,2\n"), lambda file: pickle.dump([1], file), lambda file: np.savez(file, [1])],
)
def test_a_foreign_file_is_named(write, path):
    with path.open("wb") as file:
        write(file)
    assert_refused(path, "not an mfsknn model")


def test_a_newer_file_asks_for_an_upgrade(path):
    write_archive(path, {"format": 2, "anything": "else"}, {})
    assert_refused(path, "format 2, from a newer mfsknn.*Upgrade")


@pytest.mark.parametrize(
    ("replacements", "compression", "message"),
    [
        ({"values.npy": npy("<f8", (10**5, 5), bytes(4 * 10**6))}, zipfile.ZIP_DEFLATED, "compressed"),
        ({HEADER: b" " * 10**6}, zipfile.ZIP_DEFLATED, "compressed"),
        ({"values.npy": npy("<f8", (10**12, 5))}, 0, "shape"),
        ({"values.npy": npy("<f8", (10**12, 0))}, 0, "shape"),
        ({"values.npy": npy("<U0", (10**12,))}, 0, "neither numbers nor text"),
        ({"values.npy": npy("|O", (1,), pickle.dumps(1))}, 0, "neither numbers nor text"),
        ({"blank.npy": npy("|b1", (5,), b"\0\0\0\0\2")}, 0, "its type doesn't have"),
        ({"array5.npy": npy("<U1", (1,), b"\xff" * 4)}, 0, "its type doesn't have"),
        ({HEADER: b"[" * 10**5}, 0, "damaged"),
    ],
    ids=range(9),
)
def test_nothing_expands_or_is_unpickled(replacements, compression, message, path):
    path.write_bytes(rezipped(replacements, compression))
    assert_refused(path, message)


def test_arrays_from_a_machine_of_the_other_byte_order_are_converted(path):
    header, arrays = unpack(GOOD, "")
    write_archive(path, header, {name: array.astype(array.dtype.newbyteorder()) for name, array in arrays.items()})
    expected = load(FOLDER / "format1-mfs.npz").predict_proba(QUERIES)
    np.testing.assert_array_equal(load(path).predict_proba(QUERIES), expected)


@pytest.mark.parametrize(
    ("part", "place", "lie", "message"),
    [
        ("labels", 0, 3, "class that is not listed"),
        ("labels", None, np.zeros(31, np.uint32), "labels have the wrong"),
        ("values", (0, 1), np.inf, "number is out of range"),
        ("values", (0, 2), 3, "category that is not listed"),
        ("values", (0, 2), 0.5, "category that is not listed"),
        ("values", (0, 2), -1, "category that is not listed"),
        ("values", (0, 4), 1, "marked as empty"),
        ("values", None, np.zeros((32, 5), np.float32), "not a table"),
        ("factors", 0, np.nan, "scale is out of range"),
        ("factors", 0, -1, "scale is out of range"),
        ("factors", 2, 2, "scale is out of range"),
        ("ids", 0, 1, "ids repeat"),
        ("ids", 0, 34, "ids repeat or are out of range"),
        ("array5", 0, "zzz", "not in order"),
        ("array6", (0, 0), 5, "not among the table's 5"),
        ("array6", (0, 0), -1, "not among the table's 5"),
        ("categories", None, [[2, ["a", "a", "b"]]], "listed twice"),
        ("categories", None, [[-1, []]], "column number"),
        ("row_names", None, ["one"], "row names"),
        ("column_names", None, ["one"], "column names"),
        ("mode", None, {"knn mode": {}}, "another mode"),
        ("mode", None, {"os.system": ["true"]}, "unknown kind"),
        ("settings", None, {"settings": {"client": "127.0.0.1"}}, "names a cluster"),
        ("settings", None, {"settings": {"window": 3}}, "more rows than its window"),
        ("settings", None, {"settings": {"class_prior": [1]}}, "share for each"),
    ],
)
def test_a_lie_is_found_before_any_kernel_runs(part, place, lie, message, path, monkeypatch):
    header, arrays = unpack(GOOD, "")
    if place is None:
        (arrays if part in arrays else header)[part] = lie
    else:
        arrays[part][place] = lie
    write_archive(path, header, arrays)
    monkeypatch.setattr(reading, "Space", lambda *_: pytest.fail("the rows reached a kernel"))
    assert_refused(path, message)


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    4,
    5,
    2**31,
    2**70,
    0.5,
    np.nan,
    np.inf,
    "",
    "\x1b",
    [],
    [[]],
    [0],
    {},
    {"tuple": []},
]


def slots(node):
    """Every (container, key) in a JSON value, but for the middle of long lists."""
    for key in list(node) if isinstance(node, dict) else range(len(node))[:3] if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


def spoil(header, arrays, chance):
    if chance.random() < 0.6:
        container, key = chance.choice(list(slots(header)))
        container[key] = chance.choice(ODD_VALUES)
        if chance.random() < 0.15:
            del container[key]
        return
    name = chance.choice(list(arrays))
    array, poked = arrays[name], arrays[name].copy()
    with np.errstate(all="ignore"):
        poked.flat[chance.randrange(poked.size)] = np.array(chance.choice([-1, 0, 3, 5, 0.5, 1e99, np.nan])).astype(
            array.dtype
        )
    others = [array[1:], array[:0], array[None], array.T, array[..., :1], np.array(1), np.ones(array.shape, "i1")]
    arrays[name] = poked if chance.random() < 0.5 else chance.choice([*others, np.concatenate([array, array], -1)])


@pytest.mark.parametrize("mode", ESTIMATORS)
def test_a_spoiled_file_is_refused_or_works(mode, path):
    fitted(mode).save(path)
    original, chance, outcomes = unpack(path.read_bytes(), path), random.Random(0), []
    queries, rows = QUERIES[:4], make_rows(50, 51)
    for _ in range(150):
        header, arrays = copy.deepcopy(original)
        spoil(header, arrays, chance)
        write_archive(path, header, arrays)
        try:
            model = load_model(path)
            shares = model.predict_proba(queries)
            np.testing.assert_allclose(shares.sum(axis=1), 1, err_msg=json.dumps(header))
            add_rows(model, *rows)
            outcomes.append("works")
        except ValueError:
            outcomes.append("refused")
    assert outcomes.count("refused") > 50
    assert outcomes.count("works") > 10


def test_random_bytes_under_a_right_checksum_raise_nothing_but_value_errors(path):
    chance, refused = random.Random(0), 0
    for _ in range(300):
        content = bytearray(GOOD)
        for _ in range(3):
            content[chance.choice([chance.randrange(len(GOOD)), -chance.randrange(600)])] = chance.randrange(256)
        path.write_bytes(sealed(content))
        try:
            assert load_model(path).space.count == 32
        except ValueError:
            refused += 1
    assert refused > 200
