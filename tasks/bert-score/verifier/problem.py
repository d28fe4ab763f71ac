"""A system's outputs and their references, whose scores the judge looks up."""

import kit

SUBJECTS = ["The old ferry", "A small boat", "Our night train", "My neighbour's dog"]
PREDICATES = [
    "left the harbour before dawn.",
    "departed early in the morning.",
    "was delayed by heavy snow.",
    "arrived late because of the storm.",
    "makes a terrible noise.",
    "has never been to Lisbon.",
]
SENTENCES = [subject + " " + predicate for subject in SUBJECTS for predicate in PREDICATES]

draw = kit.Stream("system")
# A candidate, then its references. The system had nothing to say to the last input.
SYSTEM = [draw.shuffled(SENTENCES)[:4] for _ in range(3)] + [["", *draw.shuffled(SENTENCES)[:3]]]
