"""The paper's claim: hashed bigrams let a linear model use the order of words. Without them, half would be right."""

import json
import sys

from problem import TEST


def judge(found):
    accuracy = sum(given == right for given, (right, _) in zip(found["labels"], TEST, strict=True)) / len(TEST)
    return {"pass": accuracy > 0.85, "test_accuracy": round(accuracy, 3)}


try:
    verdict = judge(json.loads(sys.stdin.read().splitlines()[-1])["word_order"])
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
