"""fasttag's speed, memory and accuracy beside its peers: `python -m benchmarks --help`."""
