"""The model file: an uncompressed ZIP archive of `manifest.json` and NumPy arrays.

A model is a dict of sections, each a nested dict of JSON values and arrays. An array is stored as
`section/key.npy`. The archive's comment is the SHA-256 of every byte before it.
"""

from __future__ import annotations

import io
import json
import math
import mmap
import os
import re
import struct
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import DTypeLike, NDArray

from fasttag._core.atomic import StrPath

FORMAT = 1
OPTIONAL_SECTIONS = frozenset({"card", "stages"})
"""The sections that a reader may ignore and still give the first stage's tags correctly."""
Sections = dict[str, Any]

_MANIFEST = "manifest.json"
_CHECKSUM_PREFIX = b"fasttag sha256 "
_DIGEST_SIZE = 64
_MEMBER_MARK, _DIRECTORY_MARK = b"PK\3\4", b"PK\1\2"
_MEMBER_HEADER = struct.Struct("<8xH4xII4xHH")
_IN_ZIP64_FIELD = 0xFFFFFFFF
_PADDING_FIELD = 0xCAFE  # as JAR files have: a field of a ZIP header that every reader skips
# NumPy reads this with `ast.parse`, which fails at random on Python 3.11 if threads overlap.
_ARRAY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00(..)\{'descr': '([<>|][iuf]\d+)', 'fortran_order': False, "
    rb"'shape': \(([\d, ]*)\), \} *\n",
    re.DOTALL,
)
_INTEGER_TYPES = ("<u1", "<i1", "<u2", "<i2", "<i4", "<u4", "<i8")


class MissingFunctionsError(ValueError):
    """The file is valid, but the caller has not supplied the functions that it names."""


class NewerModelError(ValueError):
    """The file needs something that this version lacks."""


class ModelFile:
    """A model file with a valid checksum and version. The model itself checks the `sections`."""

    def __init__(self, data: bytes | mmap.mmap, name: str) -> None:
        self.name = name
        if isinstance(data, bytes):
            _verify_checksum(data, name)
        with as_model_error(self.name):
            members = dict(_members(memoryview(data), checks=isinstance(data, bytes)))
            text = bytes(members.pop(_MANIFEST))
            manifest = json.loads(text, parse_constant=_finite, parse_float=_finite)
            version = int(manifest["format"])
        if version != FORMAT:
            raise ValueError(
                f"{name} has model format {version}, and this fasttag reads format {FORMAT}: "
                "upgrade fasttag to open it"
            )
        with as_model_error(self.name):
            self.kind = str(manifest["kind"])
            self.required = {str(section) for section in manifest["required"]}
            self.sections: Sections = manifest["sections"]
            for path, contents in members.items():
                *parents, key = path.removesuffix(".npy").split("/")
                node = self.sections
                for parent in parents:
                    node = node[parent]
                node[key] = _read_array(contents)

    @contextmanager
    def checking(self, known_sections: Set[str]) -> Iterator[None]:
        """Refuse unknown required sections, and turn any error in the block into a `ValueError`."""
        with as_model_error(self.name):
            for section in sorted(self.required):
                require_known(section in known_sections, f"the section {section!r}")
            yield


@contextmanager
def as_model_error(name: str) -> Iterator[None]:
    """Turn whatever goes wrong into a `ValueError` that names the model."""
    try:
        yield
    except (MissingFunctionsError, MemoryError):
        raise
    except NewerModelError as error:
        raise ValueError(f"{name} needs {error}: upgrade fasttag to open it") from None
    except Exception as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{name} is not a valid fasttag model: {cause}") from error


def read_model(path: StrPath) -> ModelFile:
    with open(path, "rb") as file:
        # Another program's file may be huge, so look before reading it all.
        is_archive = file.peek(2).startswith(b"PK")
        # With its size given, the file is not copied on the way. A pipe has none.
        data = file.read(os.fstat(file.fileno()).st_size) + file.read() if is_archive else b""
    return ModelFile(data, os.fspath(path))


def map_model(path: StrPath) -> ModelFile:
    """Open a file of the package, with no copy. Like the code, it was checked when installed."""
    with open(path, "rb") as file, as_model_error(os.fspath(path)):
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return ModelFile(data, os.fspath(path))


def model_bytes(kind: str, sections: Sections) -> bytes:
    """Return the bytes of a model file that holds these sections."""
    import zipfile

    arrays: dict[str, NDArray[Any]] = {}
    manifest = {
        "format": FORMAT,
        "kind": kind,
        "required": sorted(sections.keys() - OPTIONAL_SECTIONS),
        "sections": _extract_arrays(sections, "", arrays),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = _CHECKSUM_PREFIX + bytes(_DIGEST_SIZE)
        text = json.dumps(manifest, allow_nan=False, default=np.generic.item)
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)  # a bare ZipInfo has no timestamp
        for name, array in arrays.items():
            member = io.BytesIO()
            npy.write_array(member, _narrowed(array), version=(1, 0), allow_pickle=False)
            header = zipfile.ZipInfo(name)
            header.extra = _padding(name, buffer.tell())
            archive.writestr(header, member.getvalue())
    body = buffer.getvalue()[:-_DIGEST_SIZE]
    return body + _digest(body)


def require(condition: object, problem: str) -> None:
    """Raise `ValueError` with this message unless a condition on a model's contents holds."""
    if not condition:
        raise ValueError(problem)


def require_known(condition: object, what: str) -> None:
    """Raise `NewerModelError` unless this version supports `what`, which a file needs."""
    if not condition:
        raise NewerModelError(what)


def get_array(
    section: Mapping[str, Any],
    key: str,
    dtype: DTypeLike,
    *,
    shape: tuple[int | None, ...] = (None,),
    below: int | None = None,
    narrow: bool = False,
) -> NDArray[Any]:
    """Return a section's array as `dtype`, after checking its shape and values.

    None in `shape` matches any size. Floats must be finite, and integers must be in [0, below), or
    without `below` must fit `dtype`. With `narrow`, integers keep the type that they are stored in.
    """
    array = section[key]
    require(isinstance(array, np.ndarray) and array.ndim == len(shape), f"{key} is not an array")
    for size, wanted in zip(array.shape, shape, strict=True):
        require(wanted in (size, None), f"{key} has the wrong shape")
    if np.dtype(dtype).kind in "iu":
        require(array.dtype.kind in "iu", f"{key} is not integers")
        (low, high), (least, most) = _limits(np.dtype(dtype)), _limits(array.dtype)
        low, high = (low, high) if below is None else (0, below - 1)
        in_range = not array.size or (
            (low <= least or low <= int(array.min())) and (most <= high or int(array.max()) <= high)
        )
        require(in_range, f"{key} is out of range")
        dtype = array.dtype.newbyteorder("=") if narrow else dtype
    else:
        require(np.isfinite(array).all(), f"{key} is not finite")
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def get_functions(
    names: Iterable[str], functions: Mapping[str, Callable[..., Any]]
) -> dict[str, Callable[..., Any]]:
    """Return the functions that a model names, from those that the caller supplied."""
    names = list(names)
    if missing := [name for name in names if name not in functions]:
        entries = ", ".join(f"{name!r}: ..." for name in missing)
        raise MissingFunctionsError(
            "this model needs functions that a file cannot hold: "
            f"open it with fasttag.load(path, functions={{{entries}}})"
        )
    return {name: functions[name] for name in names}


def label_to_json(label: object) -> Any:
    if isinstance(label, tuple):
        return [label_to_json(item) for item in label]
    if isinstance(label, str | int | np.integer | np.bool_):
        return label
    raise TypeError(f"cannot save {label!r}: only strings, integers and tuples of them")


def label_from_json(value: object) -> Any:
    if isinstance(value, list):
        return tuple(map(label_from_json, value))
    require(isinstance(value, str | int), f"{value!r} is not a label")
    return value


@cache
def _limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _finite(text: str) -> float:
    require(math.isfinite(float(text)), f"the manifest holds {text}")
    return float(text)


def _digest(body: bytes | memoryview) -> bytes:
    import hashlib

    return hashlib.sha256(body).hexdigest().encode()


def _verify_checksum(data: bytes, name: str) -> None:
    if not data.endswith(_CHECKSUM_PREFIX, 0, -_DIGEST_SIZE):
        raise ValueError(f"{name} is not a fasttag model, or is damaged or cut short")
    if _digest(memoryview(data)[:-_DIGEST_SIZE]) != data[-_DIGEST_SIZE:]:
        raise ValueError(f"{name} is damaged: its checksum does not match")


def _extract_arrays(node: Sections, prefix: str, arrays: dict[str, NDArray[Any]]) -> Sections:
    """Return a section without its arrays, which are put in `arrays` by their members' names."""
    rest = {}
    for key, value in node.items():
        if isinstance(value, np.ndarray):
            arrays[f"{prefix}{key}.npy"] = value
        elif isinstance(value, dict):
            rest[key] = _extract_arrays(value, f"{prefix}{key}/", arrays)
        else:
            rest[key] = value
    return rest


def _padding(name: str, position: int) -> bytes:
    """Return a field for a member's header, so that its array can be used where it lies."""
    n_spare = -(position + _MEMBER_HEADER.size + 4 + len(name.encode())) % 8
    return struct.pack(f"<HH{n_spare}x", _PADDING_FIELD, n_spare)


def _narrowed(array: NDArray[Any]) -> NDArray[Any]:
    """Return the array little-endian, with integers in the smallest type that holds them."""
    if array.dtype.kind == "f":
        return np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    low, high = int(array.min(initial=0)), int(array.max(initial=0))
    fitting = (t for t in _INTEGER_TYPES if np.iinfo(t).min <= low and high <= np.iinfo(t).max)
    return np.ascontiguousarray(array, next(fitting))


def _members(data: memoryview, *, checks: bool) -> Iterator[tuple[str, memoryview]]:
    """Yield each member's name, and a view of it. `zipfile` would copy it, and is slow to start."""
    end = 0
    while data[end : end + 4] == _MEMBER_MARK:
        method, crc, size, name_size, extra_size = _MEMBER_HEADER.unpack_from(data, end)
        require(method == 0, "a member is compressed")
        name, start = end + _MEMBER_HEADER.size, end + _MEMBER_HEADER.size + name_size + extra_size
        if size == _IN_ZIP64_FIELD:  # which is the last
            size = int.from_bytes(data[start - 8 : start], "little")
        end = start + size
        path, contents = str(data[name : name + name_size], "utf-8"), data[start:end]
        require(not checks or zlib.crc32(contents) == crc, f"{path} is damaged")
        yield path, contents
    require(data[end : end + 4] == _DIRECTORY_MARK, "a member has the wrong size")


def _read_array(data: memoryview) -> NDArray[Any]:
    """Read a .npy member. Unlike `numpy.load`, this does not trust the header to allocate."""
    if not (header := _ARRAY_HEADER.match(data)):
        raise ValueError("an array has an unknown version or type")
    declared, dtype, sizes = header.groups()
    start = header.end(1) + int.from_bytes(declared, "little")
    require(start == header.end(), "an array's header has the wrong size")
    shape = [int(size) for size in sizes.replace(b",", b" ").split()]
    return np.frombuffer(data, dtype.decode(), math.prod(shape), start).reshape(shape)
