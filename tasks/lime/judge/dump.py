"""The paper's claim: the dump covers the guest's RAM range for range, and holds whole pages just as they were."""

import json
import sys

import kit
from problem import MEMORY, PAGE, RANGES


def judge(found):
    if not (found["covers_ram"] is True and found["holds_secrets"] is True):
        return {"pass": False, "reason": "the dump is not the guest's RAM"}
    wrong = 0
    for (first, last), (_, start, end, content) in zip(RANGES, found["planted"], strict=True):
        is_whole = first % PAGE == (last + 1) % PAGE == 0
        wrong += (start, end) != (first, last) or (is_whole and content != kit.digest(MEMORY[first : last + 1]))
    return {"pass": wrong == 0, "wrong_ranges": wrong}


try:
    verdict = json.dumps(judge(json.loads(sys.stdin.read().splitlines()[-1])["whole_file"]), allow_nan=False)
except Exception as error:  # The output is the agent's, and may be anything.
    verdict = json.dumps({"pass": False, "reason": f"unreadable output: {type(error).__name__}"})
print(verdict)
