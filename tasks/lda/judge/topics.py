"""The paper's claim: a mixture of topics explains new documents better than one distribution of words does."""

import json
import math
import sys

from problem import NEW, TRAIN


def shares(counts):
    return [(count + 0.01) / (sum(counts) + 0.01 * len(counts)) for count in counts]


def perplexity(models):
    pairs = [pair for row, model in zip(NEW, models, strict=True) for pair in zip(row, shares(model), strict=True)]
    return math.exp(-sum(count * math.log(chance) for count, chance in pairs) / sum(map(sum, NEW)))


def judge(found):
    columns = list(zip(*map(shares, found["counts"]), strict=True))
    mixed = [[1000 * sum(a * b for a, b in zip(mix, c, strict=True)) for c in columns] for mix in found["mixtures"]]
    ratio = perplexity(mixed) / perplexity([[sum(column) for column in zip(*TRAIN, strict=True)]] * len(NEW))
    return {"pass": ratio < 0.8, "perplexity_against_unigrams": round(ratio, 3)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["planted_topics"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
