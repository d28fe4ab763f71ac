"""Reads the stored function and evaluates it as the paper says: each key picks one of three vertices, and ranks it."""

import base64
import itertools
import json
import struct
import sys

import kit
from problem import judged_keys

KEYS = judged_keys()
GOLDEN_RATIO, UNASSIGNED = 0x9E3779B9, 3
SHIFTS = (13, 8, 13, 12, 16, 5, 3, 10, 15)


def jenkins(key, seed):
    """Bob Jenkins's hash of 1996, for a key of under twelve bytes."""
    first, second, third = struct.unpack("<3I", key.ljust(12, b"\0"))
    words = [GOLDEN_RATIO + first, GOLDEN_RATIO + second, seed + len(key) + (third << 8)]
    words = [word % 2**32 for word in words]
    for turn, shift in enumerate(SHIFTS):
        i = turn % 3
        other = words[i - 1]
        words[i] = ((words[i] - words[i - 2] - other) ^ (other << shift if i == 1 else other >> shift)) % 2**32
    return words


def evaluate(stored):
    header = struct.Struct("<4sII8sIIII")
    _, _, _, _, seed, vertices, _, part = header.unpack_from(stored)
    labels = [byte >> shift & 3 for byte in stored[header.size :] for shift in (0, 2, 4, 6)][:vertices]
    ranks = list(itertools.accumulate((label != UNASSIGNED for label in labels), initial=0))
    for key in KEYS:
        edge = [word % part + i * part for i, word in enumerate(jenkins(key.encode(), seed))]
        yield ranks[edge[sum(labels[vertex] for vertex in edge) % 3]]


def judge(output):
    stored = base64.b64decode(output["function"])
    bits = 8 * len(stored) / len(KEYS)
    if bits >= 3:
        return {"pass": False, "reason": "the function is too large"}
    values = list(evaluate(stored))
    agrees = output["values"] == kit.digest(values)
    return {"pass": agrees and sorted(values) == list(range(len(KEYS))), "bits_per_key": round(bits, 3)}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["whole_function"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
