"""Small neural networks: arrays in, arrays out. Knows no astronomy."""
