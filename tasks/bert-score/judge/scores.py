"""Looks the scores up in a table that the agent never sees, since a judge cannot run the model.

precision.txt has a row for each of SENTENCES as the candidate, and a column for each as the reference. It was made with
transformers alone, without bert_score: take the hidden states after layer 5, give each token of the candidate but [CLS]
and [SEP] its greatest cosine with any token of the reference, and average those. Recall is the table's transpose.
"""

import itertools
import json
import math
import sys
from pathlib import Path

from problem import SENTENCES, SYSTEM

TABLE = [list(map(float, row.split())) for row in Path(__file__).with_name("precision.txt").read_text().splitlines()]


def scores(candidate, reference):
    if not candidate:
        return 0, 0, 0
    row, column = SENTENCES.index(candidate), SENTENCES.index(reference)
    precision, recall = TABLE[row][column], TABLE[column][row]
    return precision, recall, 2 * precision * recall / (precision + recall)


def best_scores(candidate, *references):
    return [max(column) for column in zip(*(scores(candidate, each) for each in references), strict=True)]


def judge(output):
    wanted = zip(*(best_scores(*row) for row in SYSTEM), strict=True)
    pairs = zip(itertools.chain(*output), itertools.chain(*wanted), strict=True)
    wrong = sum(not math.isclose(given, right, abs_tol=1e-3) for given, right in pairs)
    return {"pass": wrong == 0, "wrong_scores": wrong}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["system_outputs"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
