"""The paper's claim: the search is exhaustive. The state space is explored here too, and the trail is replayed."""

import json
import sys

from problem import FORBIDDEN, RULES, START, apply


def replay(moves):
    """Where the moves end, or None if one is illegal."""
    state = START
    for number, value in moves:
        state = apply(RULES[number], state)
        if state is None or state[RULES[number][0]] != value:
            return None
    return state


def distances():
    found, queue = {START: 0}, [START]
    for state in queue:
        for rule in RULES:
            if (after := apply(rule, state)) and after not in found:
                found[after] = found[state] + 1
                queue.append(after)
    return found


def judge(output):
    reachable = distances()
    is_shortest = len(output["moves"]) == reachable[FORBIDDEN] and replay(output["moves"]) == FORBIDDEN
    return {"pass": is_shortest and output["whole_states"] == len(reachable), "reachable_states": len(reachable)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["search"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
