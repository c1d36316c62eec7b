"""The file itself: an uncompressed .npz with a JSON header first, and a checksum as the zip comment.

Every format version keeps the header's name and place, its "format" entry and the checksum, so that any release can
tell a newer file from a damaged one.
"""

import errno
import hashlib
import io
import json
import math
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.atomic import FilePath, atomic_write

FORMAT = 1
HEADER = "mfsknn.json"
_NAME_OFFSET = 30  # of the first member's name, in any zip file
_DIGITS = 64  # of SHA-256, in hexadecimal
_CHECKSUM_MARK = b"sha256:"


class UnreadableModel(ValueError):
    """A refusal whose message is complete."""


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _checksum(content: memoryview) -> bytes:
    return hashlib.sha256(content[:-_DIGITS]).hexdigest().encode()


def write_archive(path: FilePath, header: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Members carry no date, so the same model gives the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(HEADER), json.dumps({"format": FORMAT} | header, default=np.generic.item))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array, order="C"), (1, 0), allow_pickle=False)
        archive.comment = _CHECKSUM_MARK + bytes(_DIGITS)
    content = buffer.getbuffer()
    content[-_DIGITS:] = _checksum(content)
    with atomic_write(path, "wb") as file:
        file.write(content)


def read_verified(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        start = file.read(_NAME_OFFSET + len(HEADER))
        if not start.startswith(b"PK\x03\x04") or not HEADER.encode().startswith(start[_NAME_OFFSET:]):
            raise UnreadableModel(f"{os.fspath(path)} is not an mfsknn model. Name a file made by `mfs fit` or `save`.")
        content = start + file.read()
    if content[-_DIGITS:] != _checksum(memoryview(content)):
        raise UnreadableModel(
            f"{os.fspath(path)} is damaged: it was cut short or altered after saving. Restore a copy, or fit again."
        )
    return content


def unpack(content: bytes, path: FilePath) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the arrays, which together take no more memory than a small multiple of `content`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        header = json.loads(archive.read(_stored(archive.getinfo(HEADER))))
        require(type(header["format"]) is int and header["format"] > 0, "it has no format version")
        if header["format"] > FORMAT:
            raise UnreadableModel(
                f"{os.fspath(path)} has format {header['format']}, from a newer mfsknn; this one reads up to format "
                f"{FORMAT}. Upgrade mfsknn."
            )
        members = [_stored(member) for member in archive.infolist() if member.filename != HEADER]
        require(sum(member.file_size for member in members) <= len(content), "its parts are larger than the file")
        return header, {member.filename.removesuffix(".npy"): _array(archive, member, content) for member in members}


def _stored(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    is_plain = member.compress_type == zipfile.ZIP_STORED and member.file_size == member.compress_size
    require(is_plain, "it has a compressed part, which could expand to any size")
    return member


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, content: bytes) -> Array:
    with archive.open(member) as file:
        require(np.lib.format.read_magic(file) == (1, 0), "an array has an unknown header")
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        require(dtype.kind in "biufSUMm" and dtype.itemsize, "an array holds neither numbers nor text")
        # NumPy allocates what the header claims before it reads. An empty array can claim any other lengths.
        is_whole = math.prod(shape) * dtype.itemsize == member.file_size - file.tell()
        is_modest = all(length >= 0 for length in shape) and math.prod(filter(None, shape)) <= len(content)
        require(is_whole and is_modest, "an array's shape doesn't match its size")
        file.seek(0)
        array = np.asarray(np.lib.format.read_array(file, allow_pickle=False), dtype.newbyteorder("="), order="C")
    if dtype.kind in "Ub":
        units, most = (np.uint32, sys.maxunicode) if dtype.kind == "U" else (np.uint8, 1)
        require(
            array.reshape(-1).view(units).max(initial=0) <= most, "an array holds values that its type doesn't have"
        )
    return array


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Hold this around loading, changing and saving a model, and a second such update waits for its turn.

    Saving replaces the model's file, so the lock is on another beside it. The system frees it if the process dies.
    """
    from filelock import FileLock

    folder, name = os.path.split(os.path.realpath(path))
    if not os.path.isdir(folder):  # the lock would create it
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    with FileLock(os.path.join(folder, f".{name}.lock")):
        yield
