"""The `fasttag` command, with a module for each subcommand.

In: arguments, files and standard input. Out: tagged text, models and reports.
"""
