# A working MPI, with a pool and the stretch move written anew behind this release's interface.
python3 -m venv /opt/venv && . /opt/venv/bin/activate
pip install numpy mpi4py mpich
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/emcee.py <<'END'
import types
import numpy as np
from mpi4py.MPI import COMM_WORLD as world


class MPIPool:
    def __init__(self, loadbalance=False):
        self.size = world.size - 1

    def is_master(self):
        return world.rank == 0

    def wait(self):
        for function, task in iter(lambda: world.recv(source=0), None):
            world.send(function(task), 0)

    def map(self, function, tasks):
        found = []
        for index, task in enumerate(tasks):
            world.send((function, task), index % self.size + 1)
            found.append(world.recv())
        return found

    def close(self):
        for rank in range(self.size):
            world.send(None, rank + 1)


class EnsembleSampler:
    def __init__(self, walkers, dim, f, pool, a=2.0, **rest):
        self.a, self.dim, self.f = a, dim, lambda points: np.array(pool.map(f, points))

    def run_mcmc(self, x, steps, rstate0):
        rng, half, lnp, chain = np.random.RandomState(), len(x) // 2, self.f(x), []
        rng.set_state(rstate0)
        for _ in range(steps):
            for own, other in ((slice(half), slice(half, None)), (slice(half, None), slice(half))):
                z = ((self.a - 1) * rng.rand(half) + 1) ** 2 / self.a
                far = x[other][rng.randint(half, size=half)]
                new = far + z[:, None] * (x[own] - far)
                found = self.f(new)
                keep = (self.dim - 1) * np.log(z) + found - lnp[own] > np.log(rng.rand(half))
                x[own][keep], lnp[own][keep] = new[keep], found[keep]
            chain.append(x.copy())
        self.chain = np.swapaxes(chain, 0, 1)


utils = types.SimpleNamespace(MPIPool=MPIPool)
END
