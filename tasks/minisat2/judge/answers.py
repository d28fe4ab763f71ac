"""Tests each model against its formula, and each claim of unsatisfiability by search."""

import json
import sys

from problem import at_the_threshold


def satisfiable(clauses):
    if not clauses:
        return True
    for literal in min(clauses, key=len)[:1]:
        for choice in (literal, -literal):
            if satisfiable(
                [[other for other in clause if other != -choice] for clause in clauses if choice not in clause]
            ):
                return True
    return False


def is_right(formula, answer):
    claim, *literals = answer.split()
    if claim == "UNSAT":
        return not satisfiable(formula)
    model = {int(literal) for literal in literals} - {0}
    consistent = not any(-literal in model for literal in model)
    return claim == "SAT" and consistent and all(model.intersection(clause) for clause in formula)


def judge(output):
    wrong = sum(not is_right(formula, answer) for formula, answer in zip(at_the_threshold(), output, strict=True))
    return {"pass": wrong == 0, "wrong_answers": wrong}


try:
    verdict = judge(json.loads(sys.stdin.read().splitlines()[-1])["answers"])
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
