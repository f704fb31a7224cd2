"""Accuracy, speed and memory beside the peers. `python -m benchmarks --help` lists the parts."""
