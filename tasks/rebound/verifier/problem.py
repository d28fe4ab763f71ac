"""The planets that the judge follows, as (mass, position, velocity) with G = 1."""

import math

import kit

DURATION = 10.0


def planets():
    """A star and three heavy planets, which pull each other well off their ellipses."""
    between, bodies = kit.Stream("planets").uniform, [(1.0, [0.0, 0.0, 0.0], [0.0, 0.0, 0.0])]
    for distance in (1.0, 1.9, 3.4):
        angle, speed = between(0, 2 * math.pi), between(0.97, 1.03) / math.sqrt(distance)
        position = [distance * math.cos(angle), distance * math.sin(angle), between(-0.1, 0.1)]
        bodies.append((between(0.002, 0.01), position, [-speed * math.sin(angle), speed * math.cos(angle), 0.0]))
    return bodies
