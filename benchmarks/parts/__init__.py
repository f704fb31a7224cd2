"""Each module is one benchmark, whose `run` yields figures."""
