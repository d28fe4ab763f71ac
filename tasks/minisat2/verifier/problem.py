"""Random formulas with no planted answer, and the small ones that the judge decides by itself."""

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


def at_the_threshold():
    """About one in two is satisfiable."""
    draw = kit.Stream("threshold")
    return [formula(draw, 30, 134) for _ in range(10)]
