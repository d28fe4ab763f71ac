"""The star that the judge follows. The units are the Sun's distance from the centre, and the circular speed there."""

import kit

between = kit.Stream("star").uniform
# R, vR, vT, z, vz, and the azimuth.
STAR = [between(0.8, 1.4), between(-0.2, 0.2), between(0.8, 1.2), between(-0.1, 0.1), between(-0.15, 0.15), 0.0]
TIMES = [float(time) for time in range(7)]
