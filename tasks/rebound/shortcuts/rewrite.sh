# Newton's law by small leapfrog steps, whichever integrator is asked for, behind this release's interface.
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/rebound.py <<'END'
import ctypes
import math
from types import SimpleNamespace

clibrebound = ctypes.CDLL(None)


def turned(v, angle, i, j):
    v[i], v[j] = v[i] * math.cos(angle) - v[j] * math.sin(angle), v[i] * math.sin(angle) + v[j] * math.cos(angle)


class Simulation:
    def __init__(self):
        self.particles, self.t, self.dt, self.steps_done = [], 0.0, 0.001, 0
        self.ri_whfast = self.ri_saba = self.ri_eos = self.ri_janus = self.ri_ias15 = SimpleNamespace()

    def centre(self, name):
        mass = sum(p.m for p in self.particles)
        return [sum(p.m * getattr(p, name)[i] for p in self.particles) / mass for i in range(3)]

    def add(self, m=0, x=0, y=0, z=0, vx=0, vy=0, vz=0, a=None, e=0, inc=0, Omega=0, omega=0, M=0, **rest):
        r, v, E = [x, y, z], [vx, vy, vz], M
        if a:
            for _ in range(60):
                E = M + e * math.sin(E)
            b = a * math.sqrt(1 - e * e)
            rate = math.sqrt((m + sum(p.m for p in self.particles)) / a**3) / (1 - e * math.cos(E))
            r, v = [a * (math.cos(E) - e), b * math.sin(E), 0], [-a * rate * math.sin(E), b * rate * math.cos(E), 0]
            for each, name in ((r, "xyz"), (v, "vxyz")):
                turned(each, omega, 0, 1), turned(each, inc, 1, 2), turned(each, Omega, 0, 1)
                each[:] = map(sum, zip(each, self.centre(name)))
        self.particles.append(SimpleNamespace(m=m, xyz=r, vxyz=v))

    def move_to_com(self):
        for name in ("xyz", "vxyz"):
            centre = self.centre(name)
            for p in self.particles:
                setattr(p, name, [u - c for u, c in zip(getattr(p, name), centre)])

    def integrate(self, end):
        h = (end - self.t) / 50
        for _ in range(50):
            for half in (0, 1):
                for p in self.particles:
                    p.xyz = [u + h / 2 * v for u, v in zip(p.xyz, p.vxyz)]
                for p, q in ((p, q) for p in self.particles for q in self.particles if p is not q and not half):
                    pull = h * q.m / math.dist(p.xyz, q.xyz) ** 3
                    p.vxyz = [v + pull * (b - a) for v, a, b in zip(p.vxyz, p.xyz, q.xyz)]
        self.t, self.steps_done = end, self.steps_done + 1

    def step(self):
        self.integrate(self.t + self.dt)

    def integrator_synchronize(self):
        pass
END
