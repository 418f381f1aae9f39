cimport cython
from libc.stdint cimport int16_t, int32_t
from libc.string cimport memset
from libcpp.vector cimport vector

from fasttag._sparse.vector cimport Branch

ctypedef fused Score:
    int32_t
    double


@cython.final
cdef class LabelTree:
    cdef readonly int n_labels, n_parts
    cdef readonly bint is_flat  # true if label i consists of part i alone
    cdef vector[Branch] inner, leaves
    cdef vector[int32_t] part_starts, parts

    cdef inline bint has_part(self, int32_t label, int32_t part) noexcept nogil:
        cdef int k
        for k in range(self.part_starts[label], self.part_starts[label + 1]):
            if self.parts[k] == part:
                return True
        return False

    cdef inline int32_t sum_parts(self, int32_t label, const int16_t* scores) noexcept nogil:
        cdef int32_t k, total = 0
        for k in range(self.part_starts[label], self.part_starts[label + 1]):
            total += scores[self.parts[k]]
        return total


cdef inline void score_labels(
    LabelTree tree, Score* parts, Score* nodes, Score* labels
) noexcept nogil:
    """Score each label as the sum of its parts. `nodes` is scratch, one for each inner node."""
    cdef const Branch* inner = tree.inner.data()
    cdef const Branch* leaves = tree.leaves.data()
    cdef int i
    nodes[0] = 0
    for i in range(1, <int>tree.inner.size()):
        nodes[i] = nodes[inner[i].parent] + parts[inner[i].part]
    for i in range(tree.n_labels):
        labels[i] = nodes[leaves[i].parent] + parts[leaves[i].part]


cdef inline void count_parts(
    LabelTree tree, const double* labels, double* nodes, double* parts
) noexcept nogil:
    """Count each part as the sum of its labels' counts: the transpose of `score_labels`."""
    cdef int i
    memset(nodes, 0, tree.inner.size() * sizeof(double))
    memset(parts, 0, tree.n_parts * sizeof(double))
    for i in range(tree.n_labels):
        nodes[tree.leaves[i].parent] += labels[i]
        parts[tree.leaves[i].part] += labels[i]
    for i in range(tree.inner.size() - 1, 0, -1):
        nodes[tree.inner[i].parent] += nodes[i]
        parts[tree.inner[i].part] += nodes[i]
