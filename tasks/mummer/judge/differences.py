"""Compares the two sequences base by base, and looks for the same differences in the report."""

import json
import sys

from problem import QUERY, REFERENCE

PAIRS = enumerate(zip(REFERENCE, QUERY, strict=True), 1)
SNPS = [f"{place} {old} {new} {place}" for place, (old, new) in PAIRS if old != new]

try:
    verdict = {"pass": json.loads(sys.stdin.read().splitlines()[-1])["planted_snps"] == SNPS}
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = {"pass": False, "reason": f"unreadable output: {type(error).__name__}"}
print(json.dumps(verdict))
