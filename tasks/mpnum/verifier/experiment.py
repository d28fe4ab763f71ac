"""Short random chains. Only quantities that no choice of gauge can change are returned."""

import kit
import mpnum as mp
import numpy as np


def generator(draw):
    return np.random.RandomState(draw.seed())


def dense(array):
    values = np.asarray(array.to_array(), dtype=complex)
    return kit.sketch([values.real, values.imag])


@kit.feature("algebra")
def sums_and_products(draw):
    rng = generator(draw)
    a, b = [mp.random_mpa(4, (2, 2), 3, randstate=rng) for _ in range(2)]
    total = draw.normal() * a - mp.dot(a, b.T)
    return total.bdims, dense(total), complex(mp.trace(total)), complex(mp.inner(a, b)), mp.normdist(a, b)


@kit.feature("algebra")
def states_and_reductions(draw):
    rng = generator(draw)
    psi, operator = mp.random_mps(5, 2, 3, randstate=rng), mp.random_mpo(5, 2, 2, randstate=rng, hermitian=True)
    pairs = [dense(pair) for pair in mp.reductions_mpo(mp.mps_to_mpo(psi), 2)]
    return dense(psi), pairs, complex(mp.sandwich(operator, psi)), dense(mp.random_mpdo(3, 2, 3, randstate=rng))


@kit.feature("algebra")
def compression(draw):
    rng = generator(draw)
    psi = mp.random_mps(6, 2, 4, randstate=rng)
    by_svd, overlap = psi.compression("svd", bdim=2)
    swept, better = psi.compression("var", startmpa=by_svd.copy(), num_sweeps=2)
    return by_svd.bdims, abs(overlap), dense(by_svd), abs(better), dense(swept)


def bonds(draw, count):
    terms = []
    for _ in range(count):
        matrix = np.array(draw.normals(4, 4))
        terms.append(mp.MPArray.from_array_global((matrix + matrix.T).reshape(2, 2, 2, 2), plegs=2))
    return terms


def solver(draw):
    """With the full bond dimension, the first sweep is already exact."""
    options = {"which": "SR", "tol": 1e-12}
    return {"startvec_bonddim": 4, "randstate": generator(draw), "max_num_sweeps": 2, "eigs_opts": options}


@kit.feature("ground")
def lowest_energy(draw):
    hamiltonian = mp.local_sum(bonds(draw, 4))
    energy, state = mp.mineig(hamiltonian, **solver(draw))
    return hamiltonian.bdims, dense(hamiltonian), energy.real, mp.sandwich(hamiltonian, state).real


@kit.feature("ground")
def a_penalised_state(draw):
    penalty = mp.random_mps(5, 2, 2, randstate=generator(draw))
    energy, _ = mp.mineig_sum([mp.local_sum(bonds(draw, 4)), 3.0 * penalty], **solver(draw))
    return energy.real, dense(mp.random_local_ham(4))


@kit.feature("ground")
def sums_of_product_states(draw):
    from mpnum import special

    rng = generator(draw)
    terms = [mp.random_mpa(4, 3, 1, randstate=rng) for _ in range(5)]
    total = special.sumup(terms, 3, weights=np.array(draw.uniforms(5)) + 0.5)
    return dense(total), special.inner_prod_mps(terms[0], total)


@kit.feature("measure")
def probabilities(draw):
    from mpnum import povm

    psi = mp.random_mps(4, 2, 2, randstate=generator(draw))
    local = [dense(p) for p in povm.pauli_mpp(2, 2).expectations(psi, "mps")]
    return local, kit.sketch(povm.pauli_mpp(4, 2).pmf_as_array(psi, "mps"))


@kit.feature("measure")
def samples_and_estimates(draw):
    from mpnum import povm

    rng, pauli = generator(draw), povm.pauli_mpp(2, 2)
    rho, weights = mp.random_mpdo(2, 2, 3, randstate=rng), np.array(draw.normals(36))
    samples = pauli.sample(rng, rho, 60, "direct", mode="mpdo")
    stepwise = pauli.sample(rng, rho, 5, "cond", mode="mpdo")
    return kit.sketch(pauli.est_pmf(samples)), pauli.est_lfun(weights, None, samples), stepwise


@kit.feature("measure")
def files(draw):
    array = mp.random_mpo(3, 2, 3, randstate=generator(draw))
    array.normalize(left=1, right=2)
    array.dump("operator.h5")
    copy = mp.MPArray.load("operator.h5")
    return copy.bdims, copy.normal_form, dense(copy)
