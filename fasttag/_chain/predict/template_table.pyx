"""A model's templates, laid out for tagging. Never changed, so threads share it.

Templates of one atom are summed once for each word or class; conjunctions are looked up token by
token. Either leads to the code of a row of weights.
"""

from math import prod

import numpy as np

from fasttag._chain.features.templates import CASING, NEAREST, attributes_of, spans_words

cimport cython

from fasttag._sparse.frozen_index cimport freeze
from fasttag._sparse.vector cimport (
    RECORD_HEAD, Atom, Conjunction, Field, FrozenIndex, KeyDigit, round_up
)

# A conjunction is an array by key, and needs no hash, if it has few keys and enough are in use.
MAX_DIRECT_KEYS = 1 << 18
MAX_KEYS_FOR_A_FEATURE = 64
MAX_TRIES = 16  # at hashing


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
        atoms = [atom for template in templates for atom in template.atoms]
        self.reach = max([abs(offset) for _, offset in atoms], default=0)
        self.gap = max([1 if name.startswith(NEAREST) else abs(i) for name, i in atoms], default=0)
        in_order = []
        for offset, group in by_offset.items():
            self.groups.push_back(TemplateGroup(offset, len(in_order), len(group)))
            in_order += group
        self._add_word_templates(in_order, codes)

        self._keep([n for n in attributes_of([templates[t] for t in conjunctions]) if n != CASING])
        atoms = [atom for t in conjunctions for atom in templates[t].atoms]
        atoms = dict.fromkeys([atom for atom in atoms if atom[0] != CASING])
        fields, atom_numbers = {}, {atom: i for i, atom in enumerate(atoms)}
        for name, offset in atoms:
            self._add_atom(name, offset, fields)
        for offset, first_byte in fields:
            self.spanning.fields.push_back(Field(offset, first_byte))
        for t in conjunctions:
            self._add_conjunction(t, codes[features.starts[t]:features.starts[t + 1]], atom_numbers)

    @property
    def has_classes(self):
        """True if some template of one atom reads a neighbour."""
        return self.groups.size() > 1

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
        for name in sorted(names, key=vocabulary.n_values, reverse=True):
            n_bytes = (vocabulary.n_values(name).bit_length() + 7) // 8
            if size % 4 + n_bytes > 4:  # it must lie in one field
                size = round_up(size, 4)
            column, _ = vocabulary.column_of(name)
            self.kept.push_back(KeptAttribute(column, size, (1 << 8 * n_bytes) - 1))
            size += n_bytes
        self.record_size = round_up(size, 64)

    cdef _add_atom(self, name, int offset, dict fields):
        """List the fields that an atom reads, the nearest first, and number any that are new."""
        column, is_nearest = self.model.features.vocabulary.column_of(name)
        step = -1 if offset < 0 else 1
        offsets = range(step, offset + step, step) if is_nearest and offset else [offset]
        cdef KeptAttribute kept
        cdef Atom atom
        for kept in self.kept:
            if kept.column == column:
                atom.n_fields, atom.shift = len(offsets), 8 * (kept.first_byte % 4)
                atom.mask = kept.mask
                for k, at in enumerate(offsets):
                    atom.fields[<int>k] = fields.setdefault((at, kept.first_byte & -4), len(fields))
                self.spanning.atoms.push_back(atom)

    cdef _add_conjunction(self, t, codes, dict atom_numbers):
        """A check is the key itself, if that fits 32 bits. Or else it is a second hash."""
        features = self.model.features
        cdef Conjunction conjunction = Conjunction(NULL, FrozenIndex(NULL, NULL, 0, 0), 0)
        cdef int32_t* by_key
        n_keys, strides = prod(features.radices(t)), features.strides(t)
        factors = np.array([strides, strides], np.uint32)
        if n_keys <= min(MAX_DIRECT_KEYS, MAX_KEYS_FOR_A_FEATURE * len(codes)):
            by_key = <int32_t*>self.arena.allocate(n_keys * sizeof(int32_t))
            conjunction.codes_by_key = by_key
            np.asarray(<int32_t[:n_keys]>by_key)[features.keys(t)] = codes
        else:
            digits = features.values[t].T.astype(np.uint32)
            for seed in range(MAX_TRIES):
                factors = odd_numbers(seed, factors.shape)
                factors[0] = strides if n_keys <= 2**32 else factors[0]
                checks, hashes = factors @ digits
                if freeze(&conjunction.codes, checks, hashes, codes, self.arena):
                    break
            else:
                raise ValueError("too many of a template's features have nearly one hash")
        conjunction.n_digits = len(strides)
        for atom, check, hash in zip(features.templates[t].atoms, *factors.tolist()):
            number = atom_numbers.get(atom, len(atom_numbers))
            self.spanning.digits.push_back(KeyDigit(number, check, hash))
        self.spanning.conjunctions.push_back(conjunction)


def odd_numbers(seed, shape):
    """Return numbers of 32 bits that look random. NumPy's generators take long to import."""
    bits = (np.arange(np.prod(shape), dtype=np.uint64) + (seed + 1 << 16)) * 0x9E3779B97F4A7C15
    return ((bits ^ bits >> 32) * 0xD6E8FEB86659FD93 >> 32 | 1).astype(np.uint32).reshape(shape)
