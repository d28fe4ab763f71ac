"""A genome, and a mutant of it whose differences the judge knows."""

import kit

draw = kit.Stream("mutant")
BASES, BLOCK = "ACGT", 300
REFERENCE = draw.text(12 * BLOCK, BASES)


def mutated(block):
    """One substitution, far enough from the next that only one alignment is best."""
    place = draw.integer(100, BLOCK - 100)
    return block[:place] + draw.choice(BASES.replace(block[place], "")) + block[place + 1 :]


QUERY = "".join(mutated(REFERENCE[start : start + BLOCK]) for start in range(0, len(REFERENCE), BLOCK))
