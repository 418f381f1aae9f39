"""One thread's work for a stage. The runner calls a compiled stage's with no Python between."""

from fasttag._batches.column import layer_names

cimport cython

from fasttag._batches.column cimport Column
from fasttag._chain.predict.decoder cimport Decoder


cdef class Annotator:
    """Adds a stage's columns to batches. This one calls the stage's own `annotate`."""

    def __init__(self, stage):
        self.stage = stage

    def annotate(self, Batch batch not None):
        self.run(batch, 0)

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        """Add the column of each layer. Errors number the sentences from `first_index`."""
        columns = self.stage.annotate(batch)
        for layer in self.stage.layers:
            column = columns.get(layer)
            if type(column) is not Column or len(column) != batch.n_tokens:
                raise ValueError(
                    f"the stage {self.stage.kind!r} must give a Column for the layer {layer!r}, "
                    "with one of its tags for each token"
                )
            batch.columns[layer] = column
        return 0

    cdef TokenBatch spell(self, TokenBatch batch):
        """Return each token's tag as a token, if that is quicker than a column; or else None."""
        return None


@cython.final
cdef class TaggerAnnotator(Annotator):
    """Tags batches with a decoder. `tags` has, for each layer, the tag of each label."""

    cdef readonly Decoder decoder
    cdef tuple layers
    cdef list tags

    def __init__(self, Decoder decoder not None, dict tags not None):
        self.decoder, self.layers, self.tags = decoder, layer_names(tags), list(tags.values())

    cdef int run(self, Batch batch, Py_ssize_t first_index) except -1:
        self.add_columns(batch, self.decoder.tag_batch(batch, first_index, self.tags[0]))
        return 0

    cpdef add_columns(self, Batch batch, Column labels):
        """Add the column of each layer, from one of labels."""
        cdef Py_ssize_t i
        for i in range(len(self.layers)):
            tags = self.tags[i]
            column = labels if tags is labels.tags else labels.with_tags(tags)
            batch.columns[self.layers[i]] = column
