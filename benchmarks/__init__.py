"""Speed, memory and accuracy, as ratios taken in one run. Start with `python -m benchmarks -h`."""
