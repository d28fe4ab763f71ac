"""Finds each grid's largest mutual information itself: equal rows, and the best columns by dynamic programming."""

import itertools
import json
import math
import sys

from problem import CELLS, POINTS, VARIABLES

X_LOG_X = [0] + [count * math.log(count) for count in range(1, POINTS + 1)]


def best_columns(x, y, rows):
    """Yields each number of columns, with its normalised score."""
    row_of = {value: rank * rows // POINTS for rank, value in enumerate(sorted(y))}
    labels = [row_of[value] for _, value in sorted(zip(x, y, strict=True))]
    # costs[end][start]: the entropy of the rows within a column of these points, times their number.
    costs = [[0] * (end + 1) for end in range(POINTS + 1)]
    for start in range(POINTS):
        counts = [0] * rows
        for end in range(start + 1, POINTS + 1):
            counts[labels[end - 1]] += 1
            costs[end][start] = X_LOG_X[end - start] - sum(X_LOG_X[count] for count in counts)
    least = [ending[0] for ending in costs]
    for columns in range(2, CELLS // rows + 1):
        least = [min(least[start] + cost for start, cost in enumerate(ending)) for ending in costs]
        yield columns, (math.log(rows) - least[-1] / POINTS) / math.log(min(rows, columns))


def matrix(x, y):
    one, other = (
        {(rows, columns): score for rows in range(2, CELLS // 2 + 1) for columns, score in best_columns(a, b, rows)}
        for a, b in ((x, y), (y, x))
    )
    return {shape: max(score, other[shape[::-1]]) for shape, score in one.items()}


def judge(output):
    wanted = [max(matrix(x, y).values()) for x, y in itertools.combinations(VARIABLES, 2)]
    wrong = sum(not math.isclose(given, right, abs_tol=1e-6) for given, right in zip(output, wanted, strict=True))
    return {"pass": wrong == 0, "wrong_scores": wrong}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["exact_search"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
