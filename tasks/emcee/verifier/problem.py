"""The tilted double well whose posterior the judge integrates."""

import kit

draw = kit.Stream("well")
X, Y, TILT, BEND = draw.uniform(0, 100), draw.uniform(0, 100), draw.uniform(-0.5, 0.5), draw.uniform(-1, 1)


def log_density(point):
    """No walker crosses the barrier without tempering."""
    u, v = float(point[0]) - X, float(point[1]) - Y
    return TILT * u - 25 * (u * u - 1) ** 2 - (v - BEND * u) ** 2 / 2
