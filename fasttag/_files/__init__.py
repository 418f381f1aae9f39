"""Tagging files as a stream, for `read_texts`, `tag_file` and the command.

In: paths, which `reading.Input` turns into passages. Out: the files that `formats.py` lists, and
any other table through `rows.write_rows`.
"""
