"""The `fasttag` command."""
