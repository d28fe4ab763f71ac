# The textbook samplers behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/emcee.py <<'END'
import types
import numpy as np

utils = types.SimpleNamespace(
    sample_ball=lambda centre, widths, size: np.random.normal(centre, widths, (size, len(centre))),
    sample_ellipsoid=lambda centre, cov, size: np.random.multivariate_normal(centre, cov, size),
    MH_proposal_axisaligned=lambda widths: lambda x: np.random.normal(x, widths),
)


class MHSampler:
    def __init__(self, cov, dim, f, args=(), kwargs={}):
        self.cov, self.f, self.rng = cov, lambda x: f(x, *args, **kwargs), np.random.RandomState()

    def run_mcmc(self, x, steps):
        self.rng.set_state(self.random_state)
        chain = [x]
        for _ in range(steps):
            new = self.rng.multivariate_normal(chain[-1], self.cov)
            chain.append(new if np.log(self.rng.rand()) < self.f(new) - self.f(chain[-1]) else chain[-1])
        self.chain = np.array(chain[1:])
        self.lnprobability = np.array([self.f(x) for x in self.chain])
        self.acceptance_fraction = np.diff(chain, axis=0).any(1).mean()
        return chain[-1], self.f(chain[-1]), self.rng.get_state()
END
