"""The checks of an output's path, which the subcommands share with `tag_file`."""

from fasttag._files.outputs import STANDARD_OUTPUT as STANDARD_OUTPUT
from fasttag._files.outputs import check_output as check_output
