"""Join rows of any values into lines of CSV or TSV, with no Python for the usual cell."""

from fasttag._files.escapes import for_spreadsheets

from fasttag._sparse.utf8 cimport PyUnicode_IS_ASCII, max_utf8_size, write_text
from fasttag._batches.batch cimport TokenBatch


def delimited_lines(rows, char separator, as_text):
    """Return the rows in UTF-8, quoted and guarded. `as_text` spells all but integers and ASCII."""
    cdef TokenBatch cells = TokenBatch(), lines = TokenBatch()
    for row in rows:
        for value in row:
            if type(value) is int:
                value = str(value)
            elif type(value) is not str or not PyUnicode_IS_ASCII(value):
                value = as_text(value)
            cells.end_token(write_text(cells.room(max_utf8_size(value)), value))
        cells.end_sentence()
    cells = for_spreadsheets(cells, separator)

    cdef Py_ssize_t line, i
    for line in range(cells.count_sentences()):
        for i in range(cells.sentence_starts[line], cells.sentence_starts[line + 1]):
            if i > cells.sentence_starts[line]:
                lines.add_token(&separator, 1)
            lines.add_token(cells.token(i), cells.token_size(i))
        lines.add_token("\n", 1)
    return lines.text.data()[:lines.token_starts.back()]
