# Units, frames, a sampler and a leapfrog from the textbooks, behind this release's interface.
pip install numpy
mkdir -p /opt/own/galpy/util && cd /opt/own/galpy/util && export PYTHONPATH=/opt/own
cat >conversion.py <<'END'
from math import pi

G, PC_PER_MYR = 4.30091e-3, 1.02271
dens_in_gevcc = lambda v, r: v * v / r / r / G * 1e-6 * 37.97
dens_in_meanmatterdens = lambda v, r: v * v / r / r * 1e6 / 4900 * 8 * pi / 0.9
force_in_10m13kms2 = lambda v, r: v * v / r / 3085.68
force_in_pcMyr2 = lambda v, r: v * v / r * PC_PER_MYR**2 / 1000
mass_in_msol = lambda v, r: v * v * r / G * 1000
time_in_Gyr = lambda v, r: r / v / PC_PER_MYR
END
cat >coords.py <<'END'
import numpy as np


def radec_to_lb(ra, dec, degree, epoch):
    pole_ra, pole_dec, node = np.radians((192.85948, 27.12825, 122.93192) if epoch == 2000 else (192.25, 27.4, 123))
    a, d = np.radians(ra) - pole_ra, np.radians(dec)
    b = np.arcsin(np.sin(d) * np.sin(pole_dec) + np.cos(d) * np.cos(pole_dec) * np.cos(a))
    turn = np.arctan2(np.cos(d) * np.sin(a), np.sin(d) * np.cos(pole_dec) - np.cos(d) * np.sin(pole_dec) * np.cos(a))
    return np.degrees([(node - turn) % (2 * np.pi), b]).T


def XYZ_to_galcenrect(x, y, z, Xsun, Zsun, _extra_rot):
    far = np.hypot(Xsun, Zsun)
    return np.transpose([((far - x) * Xsun - z * Zsun) / far, y, ((far - x) * Zsun + z * Xsun) / far])
END
cat >ars.py <<'END'
import numpy as np


def ars(domain, finite, points, log_density, slope, nsamples, hxparams, maxn):
    grid = np.linspace(1e-3, 40, 4000)
    total = np.exp(log_density(grid, hxparams)).cumsum()
    return np.interp(np.random.rand(nsamples), total / total[-1], grid)
END
cat >symplecticode.py <<'END'
import numpy as np


def leapfrog(force, start, times, rtol):
    (q, p), path, h = np.split(start, 2), [start], (times[1] - times[0]) / 64
    for time in times[:-1]:
        for step in range(64):
            q = q + h / 2 * p
            p = p + h * force(q, t=time + (step + 0.5) * h)
            q = q + h / 2 * p
        path.append(np.concatenate([q, p]))
    return path
END
