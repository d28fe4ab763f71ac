"""Noisy chains, whose structured SVM the judge solves too."""

import kit

STATES, LENGTH, COST = 3, 6, 0.1
# A row of feature weights for each state, then a row of transition weights for each.
SIZE = 2 * STATES * STATES


def chain(draw):
    """Labels that tend to count upwards, and a feature for each state."""
    labels = [draw.integer(0, STATES - 1)]
    while len(labels) < LENGTH:
        labels.append((labels[-1] + 1) % STATES if draw.uniform() < 0.6 else draw.integer(0, STATES - 1))
    return [[(state == label) + draw.uniform(-1, 1) for state in range(STATES)] for label in labels], labels


CHAINS = [chain(kit.Stream("chain " + str(number))) for number in range(20)]
