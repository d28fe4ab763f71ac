"""Small ranges of RAM in the guest's first megabyte, and what is planted there.

The kernel keeps out of that memory. So the start of a dump depends on the seed and on LiME, and not on the kernel.
"""

import hashlib

import kit

MEMORY_MB, SECRETS, PAGE = 128, 16, 4096
END = 0x90000  # The firmware and the kernel's trampoline lie above.

draw = kit.Stream("memory")
MARKER = draw.text(12)
MEMORY = hashlib.shake_128(MARKER.encode()).hexdigest(END // 2).encode()


def ranges():
    """First and last addresses. Some ranges start or end inside a page, and one is smaller than a page."""
    page = draw.integer(2, 5)
    for head, pages, tail in draw.shuffled([(0, 3, 0), (0, 5, 0), (0, 2, 1), (1, 3, 0), (1, 4, 1), (0, 0, 1)]):
        first = page * PAGE + head * draw.integer(1, PAGE - 1)
        yield first, (page + pages) * PAGE + tail * draw.integer(100, PAGE - 1) - 1
        page += pages + draw.integer(2, 4)


RANGES = list(ranges())
