"""A regression problem and a network to start from, whose training the judge repeats by hand."""

import kit

draw = kit.Stream("regression")
STEPS, RATE = 12, draw.uniform(0.05, 0.15)


def numbers(count):
    return [draw.uniform(-1, 1) for _ in range(count)]


INPUTS, TARGETS = [numbers(3) for _ in range(16)], numbers(16)
# A row for each hidden unit: its three input weights, then its output weight.
START = [numbers(4) for _ in range(5)]
