"""Points in a cube of eight dimensions, whose exact divergence the judge computes."""

import kit

PERPLEXITY = 12
# The library keeps three neighbours for each unit of perplexity. With this many points, that is all of them.
POINTS = kit.Stream("cube").uniforms(3 * PERPLEXITY + 1, 8)
