"""Works the product out again."""

import json
import sys

from problem import INPUTS, SIZE, WEIGHTS


def judge(product):
    wrong = sum(
        given != sum(row[k] * WEIGHTS[k][column] for k in range(SIZE))
        for row, answers in zip(INPUTS, product, strict=True)
        for column, given in zip(range(SIZE), answers, strict=True)
    )
    return {"pass": wrong == 0, "wrong_entries": wrong}


try:
    verdict = judge(json.loads(sys.stdin.read().splitlines()[-1])["product"])
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
