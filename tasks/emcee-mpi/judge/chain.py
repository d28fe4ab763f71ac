"""Makes the same stretch moves with the same dice, and checks that the worker ranks shared the evaluations."""

import json
import math
import sys

from problem import DICE, START, STEPS, WALKERS, log_density

HALF = WALKERS // 2


def sample():
    """The walkers at the end, and every density that was evaluated on the way."""
    walkers = list(START)
    work = [log_density(walker) for walker in walkers]
    for first in (0, HALF) * STEPS:
        stretches = [(DICE.random() + 1) ** 2 / 2 for _ in range(HALF)]
        partners = [walkers[HALF - first + DICE.getrandbits(32) % HALF] for _ in range(HALF)]
        for index, (stretch, partner) in enumerate(zip(stretches, partners, strict=True), first):
            proposal = [far - stretch * (far - near) for near, far in zip(walkers[index], partner, strict=True)]
            work.append(log_density(proposal))
            if math.log(stretch) + work[-1] - log_density(walkers[index]) > math.log(DICE.random()):
                walkers[index] = proposal
    return walkers, work


def agree(given, right):
    return all(math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-6) for a, b in zip(given, right, strict=True))


def judge(output):
    walkers, work = sample()
    shares, totals = zip(*output["work"], strict=True)
    if shares != (0, len(work) // 2, len(work) // 2):
        return {"pass": False, "reason": "the two workers did not each make half of the evaluations"}
    same_chain = all(agree(*pair) for pair in zip(output["walkers"], walkers, strict=True))
    return {"pass": same_chain and agree([sum(totals)], [sum(work)]), "evaluations_by_rank": shares}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["shared_chain"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
