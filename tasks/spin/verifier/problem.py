"""Processes that race on shared variables, whose states the judge explores by itself."""

import kit

VARIABLES, VALUES = 4, 11
draw = kit.Stream("race")


def below(limit):
    return draw.integer(0, limit - 1)


START = tuple(below(VALUES) for _ in range(VARIABLES))
# Process i has two rules (i, j, bound, factor, offset), each of which may run while v[j] < bound, and then sets
# v[i] to (v[i] * v[i] + factor * v[j] + offset) % VALUES. One of the two can always run, so there is no deadlock.
RULES = [
    (i, (i + 1 + below(VARIABLES - 1)) % VARIABLES, bound, 1 + below(VALUES - 1), below(VALUES))
    for i in range(VARIABLES)
    for bound in (VALUES, 3 + below(6))
]


def apply(rule, state):
    """None if the rule cannot run."""
    i, j, bound, factor, offset = rule
    if state[j] >= bound:
        return None
    return (*state[:i], (state[i] ** 2 + factor * state[j] + offset) % VALUES, *state[i + 1 :])


def wander(state):
    for _ in range(60):
        state = apply(draw.choice(RULES), state) or state
    return state


# The model asserts that it never gets here. It can, so there is always a trail, though a shorter one than this walk.
FORBIDDEN = wander(START)
