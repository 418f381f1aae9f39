"""Word scores from templates: the inner loop of tagging.

A token's score is a row from the record of each word near it, plus a row for each conjunction. The
first rows alone put one label far ahead at most tokens; with pruning, that settles the token, and
its conjunctions are never looked up. Tokens go through each step a block at a time, whatever their
sentences, prefetching what the next step reads, so that cache misses overlap.
"""

cimport cython
from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset
from libcpp.vector cimport vector

from fasttag._batches.batch cimport Batch, TokenBatch
from fasttag._linear_chain.features.describer cimport FIRST_VALUE, NO_CLASS
from fasttag._linear_chain.labels.label_tree cimport LabelTree, score_labels
from fasttag._linear_chain.predict.label_sieve cimport LabelSieve
from fasttag._linear_chain.predict.row_adder cimport RowAdder
from fasttag._linear_chain.predict.row_table cimport OPEN, Atom, Conjunction, KeyDigit, RowTable
from fasttag._linear_chain.predict.scorer cimport Scorer, Stretch
from fasttag._linear_chain.predict.word_records cimport WordRecords
from fasttag._linear_chain.search.lattice cimport LEAD, MAX_TIED, Lattice
from fasttag._sparse.frozen_index cimport Search, filter_search, finish_search, start_search
from fasttag._sparse.platform cimport prefetch
from fasttag._sparse.vector cimport LANES, OffsetRow, kernels
from fasttag._words.vocab cimport MAX_BLOCK, Vocab

cdef enum:
    BLOCK = 256
    GROUP = 8  # tokens that are settled at a time, while the next ones' records arrive


@cython.final
cdef class WordScorer(Scorer):
    """Scores words by templates. A token that its records do not settle is called open."""

    cdef TokenBatch batch
    cdef RowTable table
    cdef LabelTree tree
    cdef WordRecords records
    cdef RowAdder adder
    cdef LabelSieve sieve
    cdef int sifted  # the first of the open tokens that the sieve holds

    # The block is the tokens from `start` to `stop`. Its i-th has the record window[places[i]],
    # between those of its neighbours or of the boundary.
    cdef Py_ssize_t start, stop
    cdef int lead
    cdef vector[const char*] window
    cdef int32_t places[BLOCK]
    cdef int32_t casings[BLOCK]
    cdef int32_t settled[BLOCK]
    # The open tokens in order, each token's rank among them, and their rows of scores.
    cdef int32_t open_tokens[BLOCK + 1]
    cdef int32_t ranks[BLOCK]
    cdef vector[int16_t] sums
    cdef int width

    cdef vector[int32_t] values  # BLOCK for each atom
    cdef vector[Search] searches  # and for each conjunction
    cdef vector[int32_t] codes  # of the rows that the searches find
    cdef vector[const char*] rows
    cdef vector[double] part_scores, nodes

    def __init__(self, RowTable table, Vocab vocab):
        self.table = table
        self.tree = table.model.labels.tree
        self.records = WordRecords(table, vocab)
        self.adder = RowAdder(table.weights)
        self.sieve = LabelSieve(self.tree)
        self.window.resize((BLOCK + 2) * (1 + table.reach) + table.reach)
        self.width = table.weights.width
        self.sums.resize(BLOCK * self.width + 64)  # `keep_best` reads past a row's end
        self.values.resize(BLOCK * (table.atoms.size() + 1))
        self.searches.resize(BLOCK * table.conjunctions.size())
        self.codes.resize(BLOCK * table.conjunctions.size())
        self.rows.resize(BLOCK * table.offset_rows.size())
        self.part_scores.resize(self.tree.n_parts)
        self.nodes.resize(self.tree.inner.size())

    cdef int set_batch(self, Batch batch) except -1:
        if not isinstance(batch, TokenBatch) and batch is not None:
            raise TypeError("this model was trained on words, not on features for each token")
        self.batch = batch
        self.start = self.stop = 0
        if batch is not None and not self.batch.has_lexemes():
            with nogil:
                self.records.cache.vocab.read(self.batch)
        return self.records.cache.set_batch(self.batch)

    cdef int score(self, Stretch stretch, double* scores, Py_ssize_t width) except -1 nogil:
        cdef Py_ssize_t token
        for token in range(stretch.start, stretch.stop):
            self._ensure_block(stretch.sentence, token, OPEN)
            self._write_scores(self._sums_of(token - self.start), scores)
            scores += width
        return 0

    cdef int propose(
        self, Stretch stretch, Lattice lattice, double beam, int limit
    ) except -1 nogil:
        """Fill the lattice with the labels that pass the beam. A settled token scores 0."""
        if lattice.transitions.is_local:  # the normaliser needs them all
            return Scorer.propose(self, stretch, lattice, beam, limit)
        cdef Py_ssize_t token = stretch.start, end = stretch.stop
        cdef int i, n, last, n_labels = self.tree.n_labels
        cdef int32_t whole_beam = <int32_t>min(beam, 1e9)
        lattice.begin(end - token)
        lattice.beam = beam
        cdef int64_t* ends = &lattice.starts[LEAD + 1]
        cdef int64_t size = LEAD
        cdef int32_t* labels
        cdef double* scores
        while token < end:
            self._ensure_block(stretch.sentence, token, self.table.lead)
            last = min(end, self.stop) - self.start
            lattice.make_room(size + last * min(max(limit, MAX_TIED), n_labels) + n_labels)
            labels, scores = lattice.labels.data(), lattice.scores.data()
            for i in range(token - self.start, last):
                if self.settled[i] == OPEN:
                    n = self._keep_best(i, labels + size, scores + size, whole_beam)
                    size += n if n <= limit else lattice.keep_at_most(size, n, limit)
                else:
                    labels[size], scores[size] = self.settled[i], 0
                    size += 1
                ends[0] = size
                ends += 1
            token = self.start + last
        return 0

    cdef inline int _keep_best(
        self, int i, int32_t* labels, double* scores, int32_t beam
    ) noexcept nogil:
        if self._has_label_columns():
            return kernels.keep_best(labels, scores, self._sums_of(i), self.tree.n_labels, beam)
        # Here no token is settled, so a token's rank is its place.
        cdef int first = i - i % LANES
        if first != self.sifted:
            self.sifted = first
            self.sieve.load(
                self._sums_of(first), min(LANES, self.stop - self.start - first), self.width
            )
        return self.sieve.keep_best(i - first, labels, scores, beam)

    cdef inline void _write_scores(self, const int16_t* sums, double* scores) noexcept nogil:
        cdef double* columns = scores if self._has_label_columns() else self.part_scores.data()
        cdef int k
        for k in range(self.table.weights.n_columns):
            columns[k] = sums[k]
        if columns != scores:
            score_labels(self.tree, columns, self.nodes.data(), scores)

    cdef inline bint _has_label_columns(self) noexcept nogil:
        return self.table.weights.by_label or self.tree.is_flat

    cdef inline const int16_t* _sums_of(self, int i) noexcept nogil:
        """Return the row of scores of the block's token i, which must be open."""
        return &self.sums[self.ranks[i] * self.width]

    cdef inline int _ensure_block(
        self, Py_ssize_t sentence, Py_ssize_t token, int lead
    ) except -1 nogil:
        """Score a new block, unless the last one has this token."""
        if not (self.start <= token < self.stop and lead == self.lead):
            self._score_block(sentence, token, lead)
        return 0

    cdef int _score_block(self, Py_ssize_t sentence, Py_ssize_t start, int lead) except -1 nogil:
        cdef int i, n_open = 0, n = min(self.batch.count_tokens() - start, BLOCK)
        self.stop = 0  # until all is well
        self.sifted = -1
        self._fill_window(sentence, start, start + n)
        if lead != OPEN:
            self._settle(n, lead)
        for i in range(n):
            if lead == OPEN:
                self.settled[i] = OPEN
            self.open_tokens[n_open], self.ranks[i] = i, n_open
            n_open += self.settled[i] == OPEN
        self._read_atoms(n_open)
        self._start_searches(n_open)
        self._filter_searches(n_open)
        self._sum_records(n_open)
        self._add_conjunctions(n_open)
        self.start, self.stop, self.lead = start, start + n, lead
        return 0

    cdef int _fill_window(
        self, Py_ssize_t sentence, Py_ssize_t start, Py_ssize_t stop
    ) except -1 nogil:
        """List the records that the block's templates see, with a margin round each sentence."""
        cdef const int64_t* starts = self.batch.sentence_starts.data()
        cdef int reach = self.table.reach
        cdef Py_ssize_t token, end, first = max(start - reach, starts[sentence])
        cdef Py_ssize_t last = min(stop + reach, self.batch.count_tokens())
        cdef char* found[MAX_BLOCK]
        self.records.find(first, last - first, found)

        cdef const char** window = self.window.data()
        cdef int casing, size = self._add_margin(0)
        cdef Py_ssize_t piece = first
        while piece < stop:
            end = min(starts[sentence + 1], last)
            if end > piece:
                casing = FIRST_VALUE + self.batch.sentence_info[sentence].casing
                for token in range(max(piece, start), min(end, stop)):
                    self.places[token - start] = size + token - piece
                    self.casings[token - start] = casing
                memcpy(window + size, found + (piece - first), (end - piece) * sizeof(char*))
                size = self._add_margin(size + end - piece)
            piece = end
            sentence += 1
        return 0

    cdef inline int _add_margin(self, int size) noexcept nogil:
        cdef int place
        for place in range(size, size + self.table.reach):
            self.window[place] = self.records.boundary.data()
        return size + self.table.reach

    cdef void _settle(self, int n, int lead) noexcept nogil:
        cdef int i, line, first = 0, size = self.table.record_size
        cdef int column = self.table.settled_column
        if column >= 0:
            for i in range(n):
                self.settled[i] = (<const int32_t*>self.window[self.places[i]])[column]
            return
        while first < n:
            for i in range(first + 2 * GROUP * (first > 0), min(first + 3 * GROUP, n)):
                for line in range(0, size, 64):
                    prefetch(self.window[self.places[i]] + line)
            kernels.settle(
                self.settled + first, self.window.data(), self.places + first,
                min(GROUP, n - first), self.table.offset_rows.data(),
                self.table.offset_rows.size(), self.tree.n_labels, lead
            )
            first += GROUP

    cdef void _read_atoms(self, int n_open) noexcept nogil:
        """Write each atom's value at each open token, and then the tokens' casings."""
        cdef const char** records[BLOCK]
        cdef int32_t[BLOCK] nearer
        cdef int32_t* values = self.values.data()
        cdef Atom atom
        cdef int i, offset, step
        for i in range(n_open):
            records[i] = &self.window[self.places[self.open_tokens[i]]]
        for atom in self.table.atoms:
            for i in range(n_open):
                values[i] = (<const int32_t*>records[i][atom.offset])[atom.column]
            # Where the nearest class lies cannot be predicted, so every place is read.
            offset, step = atom.offset, (atom.offset < 0) - (atom.offset > 0)
            while atom.is_nearest and offset + step != 0:
                offset += step
                for i in range(n_open):
                    nearer[i] = (<const int32_t*>records[i][offset])[atom.column]
                for i in range(n_open):
                    values[i] ^= (values[i] ^ nearer[i]) & -<int32_t>(nearer[i] != NO_CLASS)
            values += BLOCK
        for i in range(n_open):
            values[i] = self.casings[self.open_tokens[i]]

    cdef void _start_searches(self, int n_open) noexcept nogil:
        """Work out each conjunction's key at each open token, and prefetch where it leads."""
        cdef Search* searches = self.searches.data()
        cdef const KeyDigit* digits
        cdef const int32_t* values[3]
        cdef uint64_t[3] strides
        cdef uint64_t[BLOCK] keys  # of the digits beyond the first three
        cdef uint64_t key
        cdef Conjunction conjunction
        cdef int i, j
        memset(keys, 0, n_open * sizeof(uint64_t))
        for conjunction in self.table.conjunctions:
            digits = &self.table.digits[conjunction.first_digit]
            for j in range(3, conjunction.n_digits):
                values[0], strides[0] = &self.values[digits[j].atom * BLOCK], digits[j].stride
                for i in range(n_open):
                    keys[i] += values[0][i] * strides[0]
            for j in range(3):
                values[j], strides[j] = &self.values[digits[j].atom * BLOCK], digits[j].stride
            for i in range(n_open):
                key = keys[i] + values[0][i] * strides[0] + values[1][i] * strides[1]
                key += values[2][i] * strides[2]
                if conjunction.codes_by_key:
                    searches[i].key = key
                    prefetch(conjunction.codes_by_key + key)
                else:
                    searches[i] = start_search(&conjunction.codes, key)
            if conjunction.n_digits > 3:
                memset(keys, 0, n_open * sizeof(uint64_t))
            searches += BLOCK

    cdef void _filter_searches(self, int n_open) noexcept nogil:
        cdef Search* searches = self.searches.data()
        cdef Conjunction conjunction
        cdef int i
        for conjunction in self.table.conjunctions:
            for i in range(0 if conjunction.codes_by_key else n_open):
                filter_search(&conjunction.codes, &searches[i])
            searches += BLOCK

    cdef void _sum_records(self, int n_open) noexcept nogil:
        cdef int i, k, n_rows = self.table.offset_rows.size()
        cdef const char** window = self.window.data()
        cdef const char** rows = self.rows.data()
        cdef OffsetRow row
        for k in range(n_rows):
            row = self.table.offset_rows[k]
            for i in range(n_open):
                rows[i * n_rows + k] = (
                    window[self.places[self.open_tokens[i]] + row.offset] + row.bytes
                )
        memset(self.sums.data(), 0, n_open * self.width * sizeof(int16_t))
        kernels.add_rows(self.sums.data(), self.width, rows, n_rows, n_open, self.width)

    cdef int _add_conjunctions(self, int n_open) except -1 nogil:
        cdef int i, k, n_rows = self.table.conjunctions.size()
        cdef int32_t* codes = self.codes.data()
        cdef const Search* searches = self.searches.data()
        cdef Conjunction conjunction
        for k in range(n_rows):
            conjunction = self.table.conjunctions[k]
            if conjunction.codes_by_key:
                for i in range(n_open):
                    codes[i * n_rows + k] = conjunction.codes_by_key[searches[i].key]
            else:
                for i in range(n_open):
                    codes[i * n_rows + k] = finish_search(&conjunction.codes, searches[i])
            searches += BLOCK
        return self.adder.add(self.sums.data(), self.width, codes, n_rows, n_open)
