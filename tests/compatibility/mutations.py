"""Random damage to model files and text files, for fuzz.py."""

import copy
import hashlib
import io
import json
import math
import zipfile
import zlib

import numpy as np

INTEGERS = [-(2**63), -(2**31), -(2**15), -9, -1, 0, 1, 2, 3, 9, 255, 2**15 - 1, 2**31 - 1, 2**40]
FLOATS = [math.nan, math.inf, -1e308, -1e99, -0.5, 1e-320, 1e-99, 1e-9, 1e9, 1e99, 1e308]
STRINGS = ["", " ", "\0", "\ud800", "word", "casing", "ambiguity", "feats", "bio", "lexicon@1"]
VALUES = [*INTEGERS, *FLOATS, *STRINGS, 10**400, None, True, False, [], [[]], [None], {}, {"0": {}}]
ARRAY_TYPES = ["u1", "i1", ">i4", "<u8", "f2", "f4", ">f8", np.longdouble, bool, "U1", complex]
SNIPPETS = [
    *(b"\t", b"\n", b"\r", b"\n\n", b" ", b"\0", b"#", b"_", b"/", b"-", b".", b"|", b'"', b"\xff"),
    *(b"0", b"1-2", b"1-1", b"2.1", b"9" * 5000, b"-DOCSTART-", b"# newpar\n", b"# text = \n"),
    *(b"SpaceAfter=No", b"a@b.c", b"http://", b"\xed\xa0\x80", b"\xf0\x9f", b"\xff\xfe"),
    *(b",", b"(", b")", b"[", b"{", b"}", b"null", b"<s>", b"&#0;", b"\\ud800", b"=", b"'"),
    *(character.encode() for character in "\ufeff\u2028\xa0\x85\x1c\u0301\u200d²’İß中😀"),
]


def mutate_model(data, rng):
    """The file with wrong contents, and a right checksum."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
        seal = archive.comment
    stages = [name for name in members if name.endswith("/packed.npy")]
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        name = rng.choice(["manifest.json", rng.choice(list(members))])
        if stages and rng.random() < 0.7:
            name = rng.choice(stages)
            members[name] = _mutate_stage(members[name], rng)
            break
        stages = []
        if name == "manifest.json":
            members[name] = json.dumps(_mutate_tree(json.loads(members[name]), rng)).encode()
        elif rng.random() < 0.05:
            del members[name]
        else:
            # Arrays that stand together often have to agree, so change them all in one way too.
            folder = name.rpartition("/")[0] + "/"
            names = [n for n in members if n.startswith(folder)] if rng.random() < 0.2 else [name]
            seed = rng.random()
            for name in names:
                members[name] = _mutate_array(members[name], type(rng)(seed))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = seal
        for name, member in members.items():
            is_garbled = rng.random() < 0.05 / len(members)
            archive.writestr(
                zipfile.ZipInfo(name), mutate_bytes(member, rng) if is_garbled else member
            )
    body = bytearray(buffer.getvalue()[:-64])
    if rng.random() < 0.05:
        body[rng.randrange(len(body))] = rng.randrange(256)
    return body + hashlib.sha256(body).hexdigest().encode()


def mutate_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 0, 1, 1, 4, 40, rng.randint(0, len(data))])
        elsewhere = data[rng.randint(0, len(data)) :][:40]
        new = rng.choice([b"", rng.randbytes(1), elsewhere, *rng.choices(SNIPPETS, k=3)])
        data = data[:start] + new * rng.choice([1, 1, 1, 2, 30]) + data[stop:]
    return data


def mutate_cells(data, rng):
    """Keeps the rows' shape, so that odd words and tags get past the reader."""
    rows = [line.split(b"\t") for line in data.split(b"\n")]
    for row in rng.choices(rows, k=rng.choice([1, 3, 20])):
        if len(row) > 1:
            column = rng.choice([1, rng.randrange(len(row))])
            row[column] = rng.choice([b"", row[column]]) + rng.choice(SNIPPETS)
    return b"\n".join(map(b"\t".join, rows))


def _mutate_stage(data, rng):
    """A later stage is a model file of its own, compressed into an array."""
    stage = mutate_model(zlib.decompress(np.load(io.BytesIO(data)).tobytes()), rng)
    buffer = io.BytesIO()
    np.save(buffer, np.frombuffer(zlib.compress(stage), np.uint8))
    return buffer.getvalue()


def _mutate_tree(tree, rng):
    # Half the time by a walk from the root, or the longest lists would get nearly every change.
    places = list(_places(tree))
    node, key = rng.choice(places) if rng.random() < 0.5 else _walk(tree, rng)
    other_node, other_key = rng.choice(places)
    chance = rng.random()
    if chance < 0.15:
        del node[key]
    elif chance < 0.25:
        node[key] = copy.deepcopy(other_node[other_key])
    elif chance < 0.35:
        node[key] = copy.deepcopy(rng.choice([*(node.values() if type(node) is dict else node)]))
    elif chance < 0.45 and isinstance(node[key], list | str):
        node[key] = node[key] * rng.choice([2, 100])
    else:
        alike = {int: INTEGERS, float: FLOATS, str: STRINGS}.get(type(node[key]), VALUES)
        node[key] = copy.deepcopy(rng.choice(rng.choice([alike, VALUES])))
    return tree


def _keys(node):
    return list(node) if type(node) is dict else range(len(node)) if type(node) is list else ()


def _places(node):
    for key in _keys(node):
        yield node, key
        yield from _places(node[key])


def _walk(node, rng):
    key = "sections" if type(node) is dict and "sections" in node else rng.choice(_keys(node))
    return _walk(node[key], rng) if _keys(node[key]) and rng.random() < 0.9 else (node, key)


def _mutate_array(data, rng):
    array, chance = np.load(io.BytesIO(data)), rng.random()
    if array.dtype.kind not in "iuf" or not array.ndim:
        return data
    with np.errstate(all="ignore"):
        if chance < 0.1:
            array = array.astype(rng.choice(ARRAY_TYPES))
        elif chance < 0.35 or not array.size:
            reshaped = [array[1:], array[:1], array[:0], array[::-1], array.ravel(), array[None]]
            vast = np.zeros((2**40, 0), array.dtype)
            array = rng.choice([*reshaped, np.concatenate([array, array]), array.sum(), vast])
        else:
            is_float = array.dtype.kind == "f"
            array = array.astype(np.float64 if is_float else np.int64)
            near = [array.max() + 1, array.max(), array.flat[rng.randrange(array.size)]]
            place = slice(None) if chance < 0.5 else rng.randrange(array.size)
            array.flat[place] = rng.choice(rng.choice([FLOATS if is_float else INTEGERS, near]))
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
