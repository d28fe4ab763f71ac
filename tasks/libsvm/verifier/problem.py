"""A noisy disc of one class inside another, whose dual problem the judge works out."""

import kit

draw = kit.Stream("disc")
COST, GAMMA = round(draw.uniform(1, 5), 3), round(draw.uniform(1, 2), 3)
ROWS = [tuple(round(draw.uniform(-1, 1), 4) for _ in range(3)) for _ in range(60)]
LABELS = [1 if sum(x * x for x in row) + draw.random() < 1.5 else -1 for row in ROWS]
