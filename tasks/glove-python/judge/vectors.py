"""The paper's claim: words that occur in the same contexts get near vectors."""

import json
import sys

from problem import EACH, WORDS


def judge(nearest):
    pairs = zip(WORDS, nearest.split(), strict=True)
    share = sum(a != b and WORDS.index(a) // EACH == WORDS.index(b) // EACH for a, b in pairs) / len(WORDS)
    return {"pass": share > 0.8, "neighbours_in_topic": round(share, 3)}


try:
    verdict = judge(json.loads(sys.stdin.read().splitlines()[-1])["planted_topics"])
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
