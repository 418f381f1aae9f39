"""The records of a model's ready words, which are worked out once and stored in its file.

The section holds each distinct record once: its candidates, each with how far it is behind the
best; its class; and the values that conjunctions read. A class is the values that neighbours read.
"""

from functools import partial

import numpy as np

from fasttag._formats.model_file import get_array, require

cimport cython
from libc.stdint cimport int32_t, uint8_t
from libcpp.vector cimport vector

from fasttag._batches.batch cimport TokenBatch
from fasttag._chain.predict.records cimport GROUP, Bundle, keep
from fasttag._sparse.integers cimport Integers, integers, read_items
from fasttag._sparse.vector cimport LABEL_BITS, LABEL_MASK, LANES, NO_SCORE, Record

cdef enum:
    MAX_BYTES = 1 << 28
    RUN = 128  # records, which are written a field at a time


@cython.final
cdef class ReadyRecords:
    """A section, checked and laid out by `writer`, which keeps none of it. Threads share this."""

    def __init__(self, section, Records writer not None):
        n_labels, n_values = len(writer.table.model.labels), count_values(writer)
        require(writer.has_candidates, "its words have no candidates to be ready with")
        read = partial(get_array, dtype=np.int32, narrow=True)
        sizes = read(section, "sizes", below=n_labels + 1)
        require(sizes.all(), "a ready word has no candidate")
        arrays = [
            read(section, "classes", shape=sizes.shape, below=len(section["class_values"])),
            read(section, "labels", shape=(sizes.sum(),), below=n_labels),
            read(section, "gaps", shape=(sizes.sum(),), below=-NO_SCORE),
            *[
                read(section["kept"], str(column), shape=sizes.shape, below=n_values[column])
                for column in [each.column for each in writer.table.kept]
            ],
        ]
        record_size, class_size = writer.table.record_size, writer.class_size()
        n_overflows = np.count_nonzero(sizes > LANES) * writer.overflow_size(LANES + 1)
        size = len(sizes) * record_size + n_overflows + len(section["class_values"]) * class_size
        require(size < MAX_BYTES, "it has too many ready words")
        self.arena = Arena()
        self.memory = <char*>self.arena.allocate(size)
        self.offsets = record_offsets(section, len(sizes), record_size)
        cdef char* rows = self.memory + <Py_ssize_t>(len(sizes) * record_size + n_overflows)
        sum_classes(writer, section, rows, Bundle(1, 1 + writer.n_neighbours))
        write_records(writer, self.memory, rows, [sizes, *arrays])


cdef write_records(Records writer, char* memory, const char* rows, list arrays):
    """Write the records end to end, and after them any rows of candidates.

    `arrays` has their sizes, classes, labels and gaps, and then each kept attribute's values.
    """
    cdef Integers sizes, classes, labels, gaps
    cdef vector[Integers] columns
    for array in arrays:
        columns.push_back(integers(array))
    sizes, classes, labels, gaps = columns[0], columns[1], columns[2], columns[3]
    cdef Py_ssize_t i, k, n, start, n_own, first = 0, n_records = len(arrays[0])
    cdef Py_ssize_t size = writer.table.record_size, n_rows = writer.n_neighbours
    cdef char* overflow = memory + n_records * size
    cdef int32_t[RUN] counts, values
    cdef vector[int32_t] own_labels, own_gaps
    cdef int32_t* candidates
    cdef Record* record
    for start in range(0, n_records, RUN):
        n, n_own = min(n_records - start, RUN), 0
        read_items(counts, sizes, start, n)
        for i in range(n):
            n_own += counts[i]
        own_labels.resize(n_own + LANES)
        own_gaps.resize(n_own)
        read_items(own_labels.data(), labels, first, n_own)
        read_items(own_gaps.data(), gaps, first, n_own)
        candidates, first = own_labels.data(), first + n_own
        for k in range(n_own):
            candidates[k] -= own_gaps[k] << LABEL_BITS
        read_items(values, classes, start, n)
        for i in range(n):
            record = <Record*>(memory + (start + i) * size)
            writer._point_at(record, rows + values[i] * writer.class_size(), Bundle(1, 1 + n_rows))
            writer._write_candidates(record, candidates, counts[i], overflow)
            candidates += counts[i]
            overflow += writer.overflow_size(counts[i])
        for k in range(<Py_ssize_t>writer.table.kept.size()):
            read_items(values, columns[4 + k], start, n)
            for i in range(n):
                keep(<Record*>(memory + (start + i) * size), writer.table.kept[k], values[i])


cdef record_offsets(section, Py_ssize_t n_records, int32_t record_size):
    """Return the offset of each word's record. A word has the next, or else repeats one."""
    stored = get_array(section, "repeats", np.int32, below=n_records)
    offsets = np.empty(n_records + len(stored), np.int32)
    bits = np.unpackbits(get_array(section, "is_repeat", np.uint8))[:len(offsets)]
    require((len(bits), np.count_nonzero(bits)) == (len(offsets), len(stored)), "a record is lost")
    cdef const int32_t[::1] repeats = np.append(stored, np.int32(0))  # one is read past the last
    cdef const uint8_t[::1] is_repeat = bits
    cdef int32_t[::1] out = offsets
    cdef Py_ssize_t i, n_repeats = 0
    for i in range(out.shape[0]):
        out[i] = record_size * (i - n_repeats + is_repeat[i] * (repeats[n_repeats] + n_repeats - i))
        n_repeats += is_repeat[i]
    return offsets


cdef sum_classes(Records writer, section, char* rows, Bundle bundle):
    """Write the rows of each class, end to end."""
    shared, n_values = shared_columns(writer), count_values(writer)
    classes = get_array(
        section, "class_values", np.int32, shape=(None, len(shared)), below=max(n_values)
    )
    require((classes < np.array(n_values)[shared]).all(), "a ready class has an unknown value")
    cdef const int32_t[:, ::1] values = classes
    cdef vector[int] columns = shared
    cdef Py_ssize_t i, k, n, first, n_attributes = writer.describer.n_attributes
    for first in range(0, values.shape[0], GROUP):
        n = min(values.shape[0] - first, GROUP)
        for i in range(n):
            for k in range(values.shape[1]):
                writer.values[i * n_attributes + columns[k]] = values[first + i, k]
        writer._sum_classes(rows + first * writer.class_size(), n, bundle)


def ready_section(Records records not None, TokenBatch words not None):
    """Return the section for a batch of words that `records` has not met."""
    shared, kept = shared_columns(records), [each.column for each in records.table.kept]
    classes, distinct, by_address, numbers = {}, {}, {}, []
    cdef Record* record
    cdef Py_ssize_t i
    records.cache.set_batch(words)
    for i in range(words.count_tokens()):
        if not records.find(i, 1, &record):  # its tags differ only where no template looks
            numbers.append(by_address[<size_t>record])
            continue
        values = [value for value in records.values.data()[:records.describer.n_attributes]]
        word_class = classes.setdefault(tuple([values[k] for k in shared]), len(classes))
        candidates = [candidate for candidate in records.candidates.data()[:record.n_candidates]]
        best = max(candidates) & ~LABEL_MASK
        key = (word_class, *[values[k] for k in kept]), tuple([c - best for c in candidates])
        numbers.append(distinct.setdefault(key, len(distinct)))
        by_address[<size_t>record] = numbers[i]
    is_repeat = np.diff(np.maximum.accumulate(numbers), prepend=-1) == 0
    word_classes, *kept_values = np.array([fields for fields, _ in distinct]).T
    candidates = np.concatenate([candidates for _, candidates in distinct])
    return {
        "is_repeat": np.packbits(is_repeat),
        "repeats": np.array(numbers)[is_repeat],
        "classes": word_classes,
        "class_values": np.array(list(classes), int).reshape(len(classes), len(shared)),
        "kept": dict(zip(map(str, kept), kept_values)),
        "sizes": np.array([len(candidates) for _, candidates in distinct]),
        "labels": candidates & LABEL_MASK,
        "gaps": -(candidates >> LABEL_BITS),
    }


cdef list shared_columns(Records records):
    """Return the attributes that a word's neighbours read, each by its place among the values."""
    cdef size_t k, first = records.table.groups[0].size, n = records.table.word_templates.size()
    return sorted({records.table.word_templates[k].column for k in range(first, n)})


cdef list count_values(Records records):
    vocabulary = records.table.model.features.vocabulary
    return [vocabulary.n_values(name) for name in vocabulary.tables]
