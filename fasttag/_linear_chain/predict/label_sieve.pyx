"""Finds the few best of many labels, coarse to fine.

One walk of the label tree serves several tokens, each in a lane of a vector, and keeps only the top
score of each run of labels. A token then looks into just the runs whose top is near its best.
Labels are sorted, so a run's labels are alike and few runs pass.
"""

cimport cython

from fasttag._sparse.vector cimport LANES, RUN, Branch, kernels, round_up


@cython.final
cdef class LabelSieve:
    """Keeps the best labels of a few tokens at a time. Each thread needs one."""

    def __init__(self, LabelTree tree):
        self.tree = tree
        self.n_runs = round_up(tree.n_labels, RUN) // RUN
        self.parts.resize(tree.n_parts * LANES)
        self.nodes.resize(tree.inner.size() * LANES)
        self.tops.resize(self.n_runs * LANES)

    cdef void load(self, const int16_t* rows, int n, int width) noexcept nogil:
        """Take n tokens, each a row of its parts' scores."""
        cdef int32_t* parts = self.parts.data()
        cdef int lane, k, n_parts = self.tree.n_parts
        for lane in range(n):
            for k in range(n_parts):
                parts[k * LANES + lane] = rows[lane * width + k]
        kernels.top_runs(
            self.tops.data(), self.nodes.data(), parts, self.tree.inner.data(),
            self.tree.inner.size(), self.tree.leaves.data(), self.tree.n_labels
        )

    cdef int keep_best(
        self, int lane, int32_t* labels, double* scores, int32_t beam
    ) noexcept nogil:
        """List one token's labels that are within `beam` of its best, and return their number."""
        cdef const int32_t* tops = &self.tops[lane]
        cdef const int32_t* nodes = &self.nodes[lane]
        cdef const int32_t* parts = &self.parts[lane]
        cdef const Branch* leaves = self.tree.leaves.data()
        cdef int32_t score, best = tops[0]
        cdef int run, label, n = 0
        for run in range(self.n_runs):
            best = max(best, tops[run * LANES])
        for run in range(self.n_runs):
            if tops[run * LANES] >= best - beam:
                for label in range(run * RUN, min((run + 1) * RUN, self.tree.n_labels)):
                    score = nodes[leaves[label].parent * LANES] + parts[leaves[label].part * LANES]
                    labels[n], scores[n] = label, score
                    n += score >= best - beam
        return n
