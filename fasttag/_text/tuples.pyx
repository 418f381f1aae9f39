"""Joins columns into one of tuples. With lemmas, a batch has thousands of distinct ones."""

import numpy as np

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libcpp.vector cimport vector

from fasttag._sparse.key_index cimport KeyIndex
from fasttag._sparse.platform cimport prefetch

cdef enum:
    AHEAD = 16


def join_columns(columns):
    """The `ids` and `tags` of the joint column."""
    cdef int32_t[::1] joint = np.array(columns[0].ids, np.int32)
    cdef vector[Py_ssize_t] examples
    for column in columns[1:] or columns:
        examples = refine(joint, column.ids)
    picked = [pick(column.tags, column.ids, examples) for column in columns]
    return joint.base, list(zip(*picked))


cdef vector[Py_ssize_t] refine(int32_t[::1] joint, const int32_t[:] ids) except *:
    """Number the distinct pairs of ids, in `joint`. Returns the first token with each."""
    if joint.shape[0] != ids.shape[0]:
        raise ValueError("the columns must be of one length")
    cdef KeyIndex pairs = KeyIndex(ids.shape[0] // 4)
    cdef vector[Py_ssize_t] examples
    cdef Py_ssize_t i
    with nogil:
        for i in range(ids.shape[0]):
            if i + AHEAD < ids.shape[0]:
                prefetch(pairs.home(<uint64_t>joint[i + AHEAD] << 32 | ids[i + AHEAD]))
            joint[i] = pairs.intern(<uint64_t>joint[i] << 32 | ids[i])
            if joint[i] == <Py_ssize_t>examples.size():
                examples.push_back(i)
    return examples


@cython.boundscheck(True)
cdef list pick(list tags, const int32_t[:] ids, vector[Py_ssize_t]& tokens):
    cdef Py_ssize_t token
    return [tags[ids[token]] for token in tokens]
