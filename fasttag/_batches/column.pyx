"""One layer of a batch: an integer for each token, and the tags that the integers stand for."""

from collections.abc import Iterable, Sequence
from sys import intern
from typing import Union

import numpy as np

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.platform cimport prefetch

cdef enum:
    AHEAD = 16  # tokens whose slots are prefetched
    FEW_TAGS = 256

# As users name layers: one, several for tuples of tags, or None for a default.
Layer = Union[str, Sequence[str], None]


@cython.final
@cython.freelist(8)
cdef class Column:
    """Token i has the tag `tags[ids[i]]`. A tag may be listed twice, or be no token's."""

    def __init__(self, ids, list tags not None):
        self.memory, self.tags = np.ascontiguousarray(ids, np.int32), tags
        cdef const int32_t[::1] view = self.memory
        self.values, self.size = <int32_t*>&view[0], view.shape[0]
        cdef size_t i, n_tags = len(tags)
        cdef bint is_sound = True
        for i in range(<size_t>self.size):
            is_sound &= <size_t>self.values[i] < n_tags
        if not is_sound:
            raise ValueError(f"a column's ids must each be the place of one of its {n_tags} tags")

    @classmethod
    def of(cls, tags):
        """Make a column from each token's tag."""
        numbers = {}
        ids = [numbers.setdefault(tag, len(numbers)) for tag in tags]
        return cls(ids, list(numbers))

    @property
    def ids(self):
        return np.frombuffer(self.memory, np.int32)

    def __len__(self):
        return self.size

    def to_list(self):
        return [self.at(i) for i in range(self.size)]

    cpdef Column with_tags(self, list tags):
        """Return a column that shares these ids, as the layers of one label do."""
        if len(tags) < len(self.tags):
            raise ValueError("there must be a new tag for each of the column's")
        cdef Column twin = Column.__new__(Column)
        twin.values, twin.size, twin.memory, twin.tags = self.values, self.size, self.memory, tags
        return twin

    def shares_ids(self, Column other not None):
        return self.memory is other.memory

    def compacted(self, Py_ssize_t most_tags=FEW_TAGS):
        """Drop unused tags, if there are over `most_tags`."""
        if len(self.tags) <= most_tags:
            return self
        cdef Column result = new_column(self.size, [])
        memcpy(result.values, self.values, self.size * sizeof(int32_t))
        result.tags = [self.at(token) for token in number_pairs(result, self)]
        return result

    def equals(self, Column other not None):
        """Return, for each token, whether the two columns give it the same tag."""
        numbers = Column.of([*self.tags, *other.tags]).ids
        return numbers[self.ids] == numbers[len(self.tags) + other.ids]

    cdef Column slice(self, Py_ssize_t start, Py_ssize_t stop):
        """Copy the ids of some tokens."""
        cdef Column part = new_column(stop - start, self.tags)
        memcpy(part.values, self.values + start, part.size * sizeof(int32_t))
        return part


cdef Column new_column(Py_ssize_t size, list tags):
    """Make a column whose ids the caller will write."""
    cdef Column column = Column.__new__(Column)
    column.memory = PyBytes_FromStringAndSize(NULL, size * sizeof(int32_t))
    column.values = <int32_t*>PyBytes_AS_STRING(column.memory)
    column.size, column.tags = size, tags
    return column


def zipped(columns):
    """Join columns into one of tuples. Tokens that agree in every column share a tuple."""
    cdef Column column, first = columns[0]
    cdef Column joint = first.slice(0, first.size)
    cdef vector[Py_ssize_t] examples
    for column in columns[1:] or columns:
        examples = number_pairs(joint, column)
    joint.tags = list(zip(*[[column.at(token) for token in examples] for column in columns]))
    return joint


cdef vector[Py_ssize_t] number_pairs(Column joint, Column other) except *:
    """Number the distinct pairs of ids, in `joint`, and return the first token with each."""
    if joint.size != other.size:
        raise ValueError("the columns must be of one length")
    cdef KeyIndex pairs = KeyIndex(joint.size // 4)
    cdef vector[Py_ssize_t] examples
    cdef int32_t* ids = joint.values
    cdef Py_ssize_t i
    with nogil:
        for i in range(joint.size):
            if i + AHEAD < joint.size:
                prefetch(pairs.home(<uint64_t>ids[i + AHEAD] << 32 | other.values[i + AHEAD]))
            ids[i] = pairs.intern(<uint64_t>ids[i] << 32 | other.values[i])
            if ids[i] == <Py_ssize_t>examples.size():
                examples.push_back(i)
    return examples


class TagTableCache:
    """Keeps an array that was made from lists of tags, until other lists come.

    A stage with a fixed set of tags gives the same list for every batch.
    """

    _last = None

    def get(self, make, *lists):
        last, key = self._last, [(id(tags), len(tags)) for tags in lists]
        if last is None or last[1] != key:
            last = self._last = lists, key, make(*lists)  # the lists live on, so no id is reused
        return last[2]


def layer_names(layer):
    """Return one name, or several, as a tuple."""
    is_several = isinstance(layer, Iterable) and not isinstance(layer, str)
    names = tuple(layer) if is_several else (layer,)
    if not names or not all([isinstance(name, str) for name in names]):
        raise ValueError(f"layers must be distinct names, such as ('upos', 'xpos'), not {layer!r}")
    return tuple([intern(str(name)) for name in names])  # which dicts then find at once
