"""A suite is a module whose `run(bench)` yields tables of measurements, and targets."""
