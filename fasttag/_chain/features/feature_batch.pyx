"""Read the features that a user gives for each token, and store them as indices and values."""

from collections.abc import Mapping

import numpy as np

from fasttag._batches.batch import as_list
from fasttag._sparse.feature_sets import FeatureSets

cimport cython
from libc.math cimport fabs
from libc.string cimport memcpy

from fasttag._sparse.arrays cimport to_array
from fasttag._sparse.name_index cimport NAME_PADDING, Name, name_at
from fasttag._sparse.utf8 cimport max_utf8_size, read_text, write_text

# Squares and sums of values up to this size are still far from overflowing.
cdef double MAX_VALUE = 1e30
FEATURE_TYPES = (Mapping, list, set, frozenset, np.ndarray)


@cython.final
cdef class FeatureBatch(Batch):
    """A batch whose tokens are sets of features. Colons join nested names, as in CRFsuite."""

    def __cinit__(self, NameIndex names not None, *, bint grows=False):
        self.names = names
        self.grows = grows
        self.token_starts.push_back(0)

    cdef int add_sentence(self, object tokens, Py_ssize_t index) except -1:
        cdef Py_ssize_t n_tokens = 0
        for token in tokens if type(tokens) is list else as_list(tokens, index):
            try:
                if type(token) is not dict and not isinstance(token, FEATURE_TYPES):
                    raise TypeError(
                        f"expected a dict, list or array of features, not {token!r:.40}"
                    )
                self._read(token, 0, 0)
                self._look_up()
            except (TypeError, ValueError) as error:
                error_type = TypeError if isinstance(error, TypeError) else ValueError
                raise error_type(f"sentence {index}, token {n_tokens}: {error}") from None
            self.token_starts.push_back(self.indices.size())
            n_tokens += 1
        self.sentence_starts.push_back(self.token_starts.size() - 1)
        return 0

    def feature_sets(self):
        values = to_array(self.values.data(), self.values.size(), np.float64)
        return FeatureSets(
            to_array(self.token_starts.data(), self.token_starts.size(), np.int64),
            to_array(self.indices.data(), self.indices.size(), np.int32),
            None if (values == 1).all() else values,
            len(self.names),
        )

    cdef void clear(self) noexcept nogil:
        Batch.clear(self)
        self.token_starts.erase(self.token_starts.begin() + 1, self.token_starts.end())
        self.indices.clear()
        self.values.clear()
        self.pending.clear()
        self.pending_size = 0

    cdef int _read(self, object features, Py_ssize_t prefix, int depth) except -1:
        """Read a container whose names begin with the first `prefix` bytes of `self.name`."""
        if depth > 16:
            raise ValueError("features are nested more than 16 deep")
        if type(features) is dict:
            for key, value in (<dict>features).items():
                self._read_entry(key, value, prefix, depth)
        elif type(features) is not list and isinstance(features, Mapping):
            self._read(dict(features), prefix, depth)
        else:
            if isinstance(features, np.ndarray):
                features = features.ravel().tolist()
            elif isinstance(features, (set, frozenset)):
                features = sorted(map(str, features))
            for position, item in enumerate(features):
                if isinstance(item, (str, bytes)):
                    self._emit(self._extend(prefix, item) - 1, 1)
                else:
                    self._read_entry(position, item, prefix, depth)
        return 0

    cdef int _read_entry(self, object key, object value, Py_ssize_t prefix, int depth) except -1:
        prefix = self._extend(prefix, key)
        if isinstance(value, (str, bytes)):
            return self._emit(self._extend(prefix, value) - 1, 1)
        if isinstance(value, (int, float, np.number, np.bool_)):
            return self._emit(prefix - 1, value)
        if isinstance(value, FEATURE_TYPES) or isinstance(value, tuple):
            return self._read(value, prefix, depth + 1)
        raise TypeError(f"the feature {key!r} is {value!r:.40}, not a string or a number")

    cdef Py_ssize_t _extend(self, Py_ssize_t prefix, object text) except -1:
        """Write the text and a colon after the prefix; return the new size."""
        if not isinstance(text, str):
            text = text.decode() if isinstance(text, bytes) else str(text)
        cdef size_t needed = prefix + max_utf8_size(text) + 1 + NAME_PADDING
        if self.name.size() < needed:
            self.name.resize(2 * needed)
        cdef char* end = write_text(&self.name[prefix], text)
        end[0] = ord(":")
        return end + 1 - self.name.data()

    cdef int _emit(self, Py_ssize_t size, double value) except -1:
        """Queue the feature whose name is the first `size` bytes of `self.name`."""
        if not fabs(value) <= MAX_VALUE:
            raise ValueError(f"the feature {read_text(self.name.data(), size)!r} is {value}")
        cdef size_t needed = self.pending_size + size + NAME_PADDING
        if self.pending_text.size() < needed:
            self.pending_text.resize(2 * needed)
        memcpy(&self.pending_text[self.pending_size], self.name.data(), size)
        self.pending_size += size
        self.pending.push_back(Pending(Name(NULL, size, 0, 0, 0), value))
        return 0

    cdef int _look_up(self) except -1:
        """Find the index of each queued feature, prefetching so that cache misses overlap."""
        cdef Pending* pending = self.pending.data()
        cdef const char* text = self.pending_text.data()
        cdef Py_ssize_t i, n = self.pending.size()
        cdef Name* name
        cdef int32_t index
        for i in range(n):
            pending[i].name = name_at(text, pending[i].name.size)
            text += pending[i].name.size
            self.names.prefetch_slot(&pending[i].name)
        for i in range(n):
            self.names.prefetch_text(&pending[i].name)
        for i in range(n):
            name = &pending[i].name
            index = self.names.intern(name) if self.grows else self.names.find(name)
            if index >= 0:
                self.indices.push_back(index)
                self.values.push_back(pending[i].value)
        self.pending.clear()
        self.pending_size = 0
        return 0
