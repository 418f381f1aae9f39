"""The `fasttag` command, with a module for each subcommand.

It takes arguments, files and standard input, and writes tagged text, models and reports.
"""
