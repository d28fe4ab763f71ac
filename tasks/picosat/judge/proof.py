"""The paper's claim: the trace refutes the formula, which is replayed here step by step."""

import json
import sys

from problem import REFUTED


def assume(clauses, literal):
    return [clause - {-literal} for clause in clauses if literal not in clause]


def follows(conclusion, premises):
    """Whether denying the conclusion leads to a conflict by unit propagation alone."""
    for literal in conclusion:
        premises = assume(premises, -literal)
    while unit := next((clause for clause in premises if len(clause) == 1), None):
        premises = assume(premises, *unit)
    return not all(premises)


def judge(proof):
    """Each line is a number, a clause, 0, the numbers of its premises, and 0."""
    given, proved = set(map(frozenset, REFUTED)), {}
    for line in proof.splitlines():
        number, *rest = map(int, line.split())
        clause, premises = frozenset(rest[: rest.index(0)]), rest[rest.index(0) + 1 : -1]
        if clause not in given and not follows(clause, [proved[premise] for premise in premises]):
            return {"pass": False, "reason": "a step does not follow"}
        proved[number] = clause
    return {"pass": frozenset() in proved.values(), "steps": len(proved)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["whole_proof"]))
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
