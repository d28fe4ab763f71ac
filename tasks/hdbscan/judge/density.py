"""Runs HDBSCAN* the slow way, over all pairs. The planted clumps would not pass: only the algorithm's clusters do."""

import itertools
import json
import math
import sys
from typing import NamedTuple

from problem import MIN_CLUSTER_SIZE, POINTS


class Node(NamedTuple):
    points: frozenset
    height: float = 0
    children: tuple = ()


def merges():
    """Single linkage, which is mutual reachability for one sample. The last merge is the root."""
    distances = [[math.dist(a, b) for b in POINTS] for a in POINTS]
    pairs = itertools.combinations(range(len(POINTS)), 2)
    tops = {index: Node(frozenset([index])) for index in range(len(POINTS))}
    for height, a, b in sorted((distances[a][b], a, b) for a, b in pairs):
        if tops[a] is not tops[b]:
            node = Node(tops[a].points | tops[b].points, height, (tops[a], tops[b]))
            tops |= dict.fromkeys(node.points, node)
            yield node


def select(start, birth):
    """The greatest total stability below a cluster born at this density, and the clusters that give it."""
    node, stability = start, 0
    while True:
        large = [child for child in node.children if len(child.points) >= MIN_CLUSTER_SIZE]
        staying = len(large[0].points) if len(large) == 1 else 0
        stability += (len(node.points) - staying) * (1 / node.height - birth)
        if not staying:
            break
        node = large[0]
    below = [select(child, 1 / node.height) for child in large]
    total = sum(value for value, _ in below)
    if total > stability or birth == 0:  # The root is never a cluster.
        return total, {cluster for _, clusters in below for cluster in clusters}
    return stability, {start.points}


def judge(text):
    output = [int(word) for word in text.split()]
    _, wanted = select(list(merges())[-1], 0)
    found = {frozenset(i for i, label in enumerate(output) if label == each) for each in set(output) - {-1}}
    return {"pass": len(output) == len(POINTS) and found == wanted, "clusters": len(found)}


try:
    verdict = json.dumps(
        judge(json.loads(sys.stdin.read().splitlines()[-1])["excess_of_mass"]["labels"]), allow_nan=False
    )
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
