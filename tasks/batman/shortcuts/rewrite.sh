# Kepler's equation and a sum over thin rings, behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/batman.py <<'END'
import numpy as np

R = (np.arange(4000) + 0.5) / 4000
MU = np.sqrt(1 - R * R)
DIMMING = {
    "uniform": lambda u: 0,
    "linear": lambda u: u[0] * (1 - MU),
    "quadratic": lambda u: u[0] * (1 - MU) + u[1] * (1 - MU) ** 2,
    "squareroot": lambda u: u[0] * (1 - MU) + u[1] * (1 - MU**0.5),
    "logarithmic": lambda u: u[0] * (1 - MU) + u[1] * MU * np.log(MU),
    "exponential": lambda u: u[0] * (1 - MU) + u[1] / (1 - np.exp(MU)),
    "power2": lambda u: u[0] * (1 - MU ** u[1]),
    "nonlinear": lambda u: sum(c * (1 - MU ** (n / 2)) for n, c in enumerate(u, 1)),
}


class TransitParams:
    pass


class TransitModel:
    def __init__(self, p, t, fac=0.01, **options):
        self.t, self.fac = t, fac
        self.place(p)

    def place(self, p):
        w, k = np.radians(p.w), np.sqrt((1 - p.ecc) / (1 + p.ecc))
        E = 2 * np.arctan(k * np.tan((np.pi / 2 - w) / 2))
        M = E - p.ecc * np.sin(E) + 2 * np.pi * (self.t - p.t0) / p.per
        for _ in range(80):
            E = M + p.ecc * np.sin(E)
        self.f = 2 * np.arctan(np.tan(E / 2) / k)
        near = np.sin(w + self.f) * np.sin(np.radians(p.inc))
        self.ds = np.where(near > 0, p.a * (1 - p.ecc * np.cos(E)) * np.sqrt(1 - near**2), 100)

    def get_true_anomaly(self):
        return self.f

    def light_curve(self, p):
        self.place(p)
        d, light = self.ds[:, None], R * (1 - DIMMING.get(p.limb_dark, DIMMING["linear"])(p.u))
        return 1 - np.arccos(np.clip((R * R + d * d - p.rp**2) / (2 * R * d), -1, 1)) @ light / np.pi / light.sum()
END
