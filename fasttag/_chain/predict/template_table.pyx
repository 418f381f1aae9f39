"""A model's templates, laid out for tagging. Never changed, so threads share it.

Templates of one atom are summed once for each word or class; conjunctions are looked up token by
token. Either leads to the code of a row of weights.
"""

import numpy as np

from fasttag._chain.features.templates import CASING, attributes_of, spans_words

cimport cython

from fasttag._sparse.frozen_index cimport freeze, hash_key
from fasttag._sparse.vector cimport RECORD_HEAD, round_up

# A conjunction is an array by key, and needs no hash, if it has few keys and enough are in use.
MAX_DIRECT_KEYS = 1 << 18
MAX_KEYS_FOR_A_FEATURE = 64


@cython.final
cdef class TemplateTable:
    def __init__(self, model):
        self.model = model
        self.arena = Arena()
        self.weights = WeightRows(model, self.arena)
        codes, self.weights.codes = self.weights.codes, None

        features, templates = model.features, model.features.templates
        by_offset, conjunctions = {0: []}, []
        for t, template in enumerate(templates):
            if spans_words(template):
                conjunctions.append(t)
            else:
                by_offset.setdefault(sum([offset for _, offset in template.atoms]), []).append(t)
        self.reach = max([abs(offset) for t in templates for _, offset in t.atoms], default=0)
        in_order = []
        for offset, group in by_offset.items():
            self.groups.push_back(TemplateGroup(offset, len(in_order), len(group)))
            in_order += group
        self._add_word_templates(in_order, codes)

        self._keep([n for n in attributes_of([templates[t] for t in conjunctions]) if n != CASING])
        atom_numbers = {}
        for t in conjunctions:
            self._add_conjunction(t, codes[features.starts[t]:features.starts[t + 1]], atom_numbers)
        for i in range(self.digits.size()):
            if self.digits[i].atom < 0:
                self.digits[i].atom = self.atoms.size()

    cdef _add_word_templates(self, templates, codes):
        """Lay out these templates' codes by value, so that a word's offsets share a cache line."""
        features = self.model.features
        uses = {}
        for place, t in enumerate(templates):
            name = features.templates[t].atoms[0][0] if features.templates[t].atoms else None
            uses.setdefault(name, []).append((place, t))
        self.word_templates.resize(len(templates))
        cdef int32_t* table
        cdef int i
        for name, pairs in uses.items():
            is_bias = name is None
            size = len(pairs) * (1 if is_bias else features.vocabulary.n_values(name))
            column = 0 if is_bias else list(features.vocabulary.tables).index(name)
            stride = 0 if is_bias else len(pairs)
            table = <int32_t*>self.arena.allocate(size * sizeof(int32_t))
            by_value = np.asarray(<int32_t[:size]>table).reshape(-1, len(pairs))
            for i, (place, t) in enumerate(pairs):
                by_value[features.keys(t), i] = codes[features.starts[t]:features.starts[t + 1]]
                self.word_templates[place] = WordTemplate(table + i, column, stride)

    cdef _keep(self, names):
        """Give each attribute as few bytes as its values need, so that a record is one line."""
        vocabulary = self.model.features.vocabulary
        size = RECORD_HEAD + (self.groups.size() - 1) * sizeof(int32_t)
        for name in names:
            n_bytes = (vocabulary.n_values(name).bit_length() + 7) // 8
            column, _ = vocabulary.column_of(name)
            self.kept.push_back(KeptAttribute(column, size, (1 << 8 * n_bytes) - 1))
            size += n_bytes
        self.record_size = round_up(size, 64)

    cdef _add_conjunction(self, t, codes, dict atom_numbers):
        features = self.model.features
        cdef Conjunction conjunction
        cdef KeptAttribute kept
        cdef int32_t* by_key = NULL
        n_keys = int(features.radices(t).prod())
        if n_keys <= min(MAX_DIRECT_KEYS, MAX_KEYS_FOR_A_FEATURE * len(codes)):
            by_key = <int32_t*>self.arena.allocate(n_keys * sizeof(int32_t))
            np.asarray(<int32_t[:n_keys]>by_key)[features.keys(t)] = codes
        else:
            conjunction.codes = freeze(features.keys(t).view(np.uint64), codes, self.arena)
        conjunction.codes_by_key = by_key
        conjunction.n_digits = len(features.templates[t].atoms)
        for (name, offset), stride in zip(features.templates[t].atoms, features.strides(t)):
            stride = stride if by_key else hash_key(stride)
            if name == CASING:
                self.digits.push_back(KeyDigit(-1, stride))
                continue
            if (name, offset) not in atom_numbers:
                atom_numbers[name, offset] = self.atoms.size()
                column, is_nearest = features.vocabulary.column_of(name)
                step = is_nearest * ((offset < 0) - (offset > 0))
                for kept in self.kept:
                    if kept.column == column:
                        self.atoms.push_back(Atom(offset, step, kept))
            self.digits.push_back(KeyDigit(atom_numbers[name, offset], stride))
        self.conjunctions.push_back(conjunction)
