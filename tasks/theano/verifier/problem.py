"""The logistic regression that the judge repeats."""

import kit

draw = kit.Stream("regression")
STEPS, RATE = 100, 0.5
ROWS = [[draw.uniform(-1, 1) for _ in range(6)] for _ in range(60)]
LABELS = [float(row[0] - row[1] + draw.uniform(-1, 1) > 0) for row in ROWS]
START = [draw.uniform(-1, 1) for _ in range(6)]
