"""The paper's claim: a reader keeps its snapshot while writers commit. The same steps run here on dictionaries."""

import json
import sys

import kit
from problem import READERS, judged_script


def views():
    """The stack holds what is committed, and above it each open transaction."""
    stack, snapshots = [{}], [{}] * READERS
    for verb, key, value in judged_script():
        if verb == "begin":
            stack.append(dict(stack[-1]))
        elif verb == "put":
            stack[-1][key] = value
        elif verb == "delete":
            stack[-1].pop(key, None)
        elif verb == "commit":
            del stack[-2]
        elif verb == "abort":
            del stack[-1]
        elif verb == "read":
            yield ["=".join(pair) for pair in sorted(snapshots[int(key)].items())]
            snapshots[int(key)] = stack[0]


try:
    seen = json.loads(sys.stdin.read().splitlines()[-1])["transactions"]["small"]["views"]
    verdict = {"pass": seen == kit.digest(list(views()))}
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
