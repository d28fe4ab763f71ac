"""Random formulas with no planted answer, and the one whose proof the judge replays."""

import kit


def formula(draw, variables, count, lengths=(3,)):
    clauses = []
    for _ in range(count):
        length, chosen = draw.choice(lengths), []
        while len(chosen) < length:
            variable = draw.integer(1, variables)
            if variable not in chosen:
                chosen.append(variable)
        clauses.append([variable if draw.random() < 0.5 else -variable for variable in chosen])
    return clauses


# Under one in a million of these is satisfiable.
REFUTED = formula(kit.Stream("refuted"), 18, 200)
