"""Forward-backward for the largest tag sets, in memory that follows the weights.

`forward_backward.pyx` has the formulas. It keeps a row for each class of the label before, and
reads a whole table of transitions: with thousands of labels each takes hundreds of megabytes. Here
the states (a, b) whose pair has no weights, which have the same future, are merged into one for
each b, and states go through the table one at a time. That is about half as fast.
"""

import numpy as np

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from fasttag._sparse.interrupts cimport count_work
from fasttag._sparse.vector cimport Product, kernels
from fasttag._linear_chain.search.forward_backward cimport MAX_DROPPED, PathSums
from fasttag._linear_chain.search.transition_table cimport TransitionTable

# States are numbered: first the merged ones, by label, and then those of each pair.
cdef struct Kind:
    int32_t label, label_class, trigram_row

cdef struct State:
    int32_t number
    double alpha, beta
    double share  # 1 / Z


@cython.final
cdef class WideForwardBackward(PathSums):
    """Scratch space: one for each thread."""

    cdef vector[Kind] kinds
    cdef vector[int32_t] by_class  # the numbers, with those of one class together
    cdef vector[int32_t] pair_starts  # the first number of the pairs that start with each class
    cdef vector[State] states
    cdef vector[int64_t] state_starts
    cdef vector[double] totals, by_number, row, term, free_factors

    def __init__(self, factors, free_factors):
        PathSums.__init__(self, factors, free_factors)
        transitions = self.transitions
        classes = np.asarray(transitions.classes)
        labels_of = [[] for _ in range(transitions.n_classes)]
        for label in range(transitions.n_labels):
            labels_of[classes[label]].append(label)
            self.kinds.push_back(Kind(label, classes[label], 0))
        pairs = np.asarray(transitions.pairs)
        sizes = np.zeros(transitions.n_classes + 1, np.int64)
        for pair in np.argsort(pairs[:, 0], kind="stable").tolist():
            first, second = pairs[pair].tolist()
            sizes[first + 1] += len(labels_of[second])
            for label in labels_of[second]:
                self.kinds.push_back(Kind(label, second, transitions.n_labels + 2 + pair))
        self.pair_starts = (transitions.n_labels + sizes.cumsum()).tolist()
        self.by_class = np.argsort([kind.label_class for kind in self.kinds], kind="stable")
        self.kinds.push_back(Kind(transitions.n_labels, classes[transitions.n_labels], 0))
        self.by_number.resize(self.kinds.size())
        self.row.resize(transitions.width)
        self.term.resize(transitions.width)
        self.free_factors.resize(transitions.width)

    cdef double run(
        self, double* scores, Py_ssize_t length, double floor, double* counts
    ) except? -1 nogil:
        cdef int width = self.transitions.width
        cdef double log_total = 0, unit = self.transitions.unit
        cdef double* factors
        cdef Py_ssize_t t
        self.states.assign(1, State(self.kinds.size() - 1, 1, 0, 1))
        self.state_starts.assign(length + 2, 1)
        self.state_starts[0] = 0
        self.totals.resize(length)
        for t in range(length):
            factors = scores + t * width
            log_total += kernels.exponentiate(factors, factors, unit, width) + self.factors.shift
            if self.transitions.is_local:
                kernels.exponentiate(
                    self.free_factors.data(), factors + length * width, unit, width
                )
            self._step_forward(t, factors)
            if not self._keep_states(t, floor):
                return -INFINITY
            log_total += log(self.totals[t])
        for t in range(length - 1, -1, -1):
            self._step_back(t, scores + t * width, t == length - 1)
        return log_total

    cdef int _step_forward(self, Py_ssize_t t, const double* factors) except -1 nogil:
        """Leaves the α of every state of position t in `by_number`, not yet scaled."""
        cdef int y, number, label_class, width = self.transitions.width
        cdef int64_t i = self.state_starts[t], end = self.state_starts[t + 1]
        cdef double* row = self.row.data()
        cdef double* term = self.term.data()
        cdef double* alphas = self.by_number.data()
        cdef Product product
        cdef State* state
        memset(alphas, 0, self.by_number.size() * sizeof(double))
        while i < end:
            label_class = self._class_of(i)
            memset(row, 0, width * sizeof(double))
            while i < end and self._class_of(i) == label_class:
                state = &self.states[i]
                if self.transitions.is_local:
                    state.share = 1 / self._sum(self.free, state, self.free_factors.data())
                count_work(&self.work, 16 * width)
                product = self._product(self.factors, state)
                kernels.mix(term, self.factors.values, &product, 1, width)
                for y in range(width):
                    row[y] += term[y] * factors[y]
                i += 1
            for number in range(self.pair_starts[label_class], self.pair_starts[label_class + 1]):
                y = self.kinds[number].label
                alphas[number], row[y] = row[y], 0
            for y in range(self.transitions.n_labels):
                alphas[y] += row[y]
        return 0

    cdef bint _keep_states(self, Py_ssize_t t, double floor) except -1 nogil:
        """Returns whether any state has a probability."""
        cdef double alpha, total = 0, kept = 0
        cdef int32_t number
        for alpha in self.by_number:
            total += alpha
        if not 0 < total < INFINITY:
            return False
        while kept < 1 - MAX_DROPPED:
            self.states.resize(self.state_starts[t + 1])
            kept = 0
            for number in self.by_class:
                alpha = self.by_number[number] / total
                if alpha > floor:
                    self.states.push_back(State(number, alpha, 0, 1))
                    kept += alpha
            floor /= 16
        self.totals[t], self.state_starts[t + 2] = total, self.states.size()
        return True

    cdef int _step_back(self, Py_ssize_t t, double* factors, bint is_last) except -1 nogil:
        """Replaces position t's factors with its marginals, and gives the states before their β."""
        cdef int64_t i, first = self.state_starts[t + 1], end = self.state_starts[t + 2]
        cdef int number, label, label_class = -1
        cdef double* onward = self.by_number.data()
        cdef double* row = self.row.data()
        cdef double kept = 0
        cdef State* state
        for i in range(first, end):
            kept += self.states[i].alpha
        memcpy(self.term.data(), factors, self.transitions.width * sizeof(double))
        memset(factors, 0, self.transitions.width * sizeof(double))
        memset(onward, 0, self.by_number.size() * sizeof(double))
        for i in range(first, end):
            state = &self.states[i]
            if is_last:  # the states that were kept share all the probability
                state.beta = 1 / kept
            label = self.kinds[state.number].label
            factors[label] += state.alpha * state.beta
            onward[state.number] = state.beta * self.term[label] / self.totals[t]
        for i in range(self.state_starts[t], first):
            if self._class_of(i) != label_class:
                label_class = self._class_of(i)
                memcpy(row, onward, self.transitions.n_labels * sizeof(double))
                for number in range(
                    self.pair_starts[label_class], self.pair_starts[label_class + 1]
                ):
                    row[self.kinds[number].label] = onward[number]
            state = &self.states[i]
            state.beta = state.share * self._sum(self.factors, state, row)
        return 0

    cdef inline int _class_of(self, int64_t state) noexcept nogil:
        return self.kinds[self.states[state].number].label_class

    cdef Product _product(self, TransitionTable table, const State* state) noexcept nogil:
        cdef Kind kind = self.kinds[state.number]
        return Product(
            table.slot(self.transitions.bigram_row(kind.label)),
            table.slot(kind.trigram_row),
            state.alpha * state.share,
        )

    cdef double _sum(
        self, TransitionTable table, const State* state, const double* row
    ) except? -1 nogil:
        """Σ_y row[y] · the factor of y after this state."""
        cdef Product product = self._product(table, state)
        cdef double total
        count_work(&self.work, 16 * self.transitions.width)
        kernels.project(&total, row, table.values, NULL, &product, 1, self.transitions.width)
        return total
