"""The planet whose transit the judge computes. Lengths are in stellar radii, and time 0 is the conjunction."""

import kit

draw = kit.Stream("planet")
COEFFICIENTS = [draw.uniform(0.05, 0.2) for _ in range(4)]
RADIUS, PERIOD, AXIS = draw.uniform(0.06, 0.1), draw.uniform(2, 5), draw.uniform(10, 14)
INCLINATION, ECCENTRICITY, PERIASTRON = draw.uniform(87.5, 89.5), draw.uniform(0.05, 0.3), draw.uniform(0, 360)
TIMES = [PERIOD * (step + draw.uniform()) / 600 for step in range(-12, 12)]
