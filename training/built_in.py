"""Mark a model's later stages as fasttag's own. This is the last step in making the English model.

The command shows and scores by default the layers that a user has added, which lack the mark.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import fasttag
from fasttag._pipeline.pipeline import Pipeline
from fasttag._pipeline.stored_stage import StoredStage, to_section


def as_built_in(pipeline: Pipeline) -> Pipeline:
    stages = (StoredStage(to_section(stage) | {"built_in": True}) for stage in pipeline.later)
    return replace(pipeline, later=tuple(stages))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    tagger = fasttag.load(args.model)
    tagger._adopt(as_built_in(tagger._current())).save(args.output)


if __name__ == "__main__":
    main()
