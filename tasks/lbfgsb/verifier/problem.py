"""A stiff chain of springs between walls.

Its energy is strictly convex, so the one point in the box with no projected gradient is the minimum.
"""

import kit

SIZE, STIFFNESS = 30, 300.0
draw = kit.Stream("springs")
ANCHORS = [draw.uniform(-10, 10) for _ in range(SIZE)]
# A few links have a wall close by. The others have room.
LOWER = [draw.random() if i % 20 == 3 else -10.0 for i in range(SIZE)]
UPPER = [-draw.random() if i % 20 == 13 else 10.0 for i in range(SIZE)]


def energy(x):
    """Its value and its gradient."""
    value = sum((x[i] - ANCHORS[i]) ** 2 / 2 + x[i] ** 4 / 4 for i in range(SIZE))
    gradient = [x[i] - ANCHORS[i] + x[i] ** 3 for i in range(SIZE)]
    for i in range(1, SIZE):
        stretch = x[i] - x[i - 1]
        value += STIFFNESS * stretch**2 / 2
        gradient[i] += STIFFNESS * stretch
        gradient[i - 1] -= STIFFNESS * stretch
    return value, gradient
