"""Noisy examples of two classes, whose logistic loss the judge works out."""

import kit

draw = kit.Stream("logistic")
COST = round(draw.uniform(0.5, 2.5), 3)
ROWS = [[round(draw.uniform(-1, 1), 4) for _ in range(8)] for _ in range(80)]
LABELS = [1 if sum(row[:4]) + draw.uniform(-2, 2) > 0 else -1 for row in ROWS]
