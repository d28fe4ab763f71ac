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


@kit.feature("shapes")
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


def state(draw, sites=4):
    return mp.random_mps(sites, 2, 2, randstate=generator(draw))


def operator(draw, sites=3):
    return mp.random_mpa(sites, (2, 2), 2, randstate=generator(draw))


@kit.feature("algebra")
def factories(draw):
    entries = np.array(draw.normals(3))
    made = mp.eye(2, [2, 3]), mp.diagonal_mpa(entries, 3), mp.MPArray.from_kron([entries, entries[:2]])
    return [dense(one) for one in made], mp.zero(4, 2, 5).bdims, mp.random_mpa(3, [(2,), (3,), (2, 2)], [2, 3]).pdims


@kit.feature("algebra")
def from_dense_arrays(draw):
    array = mp.MPArray.from_array(np.array(draw.normals(2, 3, 2, 2)), plegs=[1, 2, 1])
    return array.pdims, array.bdims, dense(array), int(array.size)


@kit.feature("algebra")
def scalars(draw):
    a = state(draw)
    b = np.float64(draw.normal()) * a + a * 2j
    b *= 3
    return dense(b), dense(-a.conj().__truediv__(2)), mp.norm(b)


@kit.feature("algebra")
def mixed_sums(draw):
    a, b = mp.random_mpa(4, 2, 2, randstate=generator(draw)), state(draw)
    return dense(a + b), dense(mp.sumup([a, b, a], weights=[1, 2, -0.5])), str(np.dtype((a + b).dtype))


@kit.feature("algebra")
def other_products(draw):
    a, b = operator(draw), operator(draw, 2)
    found = mp.partialdot(a, b, 1), mp.outer([b, b]), mp.louter(b, b), mp.dot(a, a, axes=((0, 1), (1, 0)))
    return [dense(one) for one in found]


@kit.feature("algebra")
def partial_traces(draw):
    a = operator(draw)
    return dense(mp.partialtrace(a, [(0, 1), None, None])), kit.sketch(a.to_array_global())


@kit.feature("algebra")
def local_sums(draw):
    terms = [operator(draw, 2) for _ in range(2)]
    apart = mp.local_sum(terms, length=4, slices=mp.regular_slices(4, 2, 2))
    return dense(apart), dense(mp.local_sum([operator(draw, 1) for _ in range(3)]))


@kit.feature("algebra")
def purifications(draw):
    pure = mp.random_mpa(4, (2, 2), 2, randstate=generator(draw), dtype=np.complex128, normalized=True)
    ends = mp.pmps_dm_to_array(mp.pmps_reduction(pure, [0, 2]))
    return kit.sketch([ends.real, ends.imag]), [dense(mp.pmps_to_mpo(one)) for one in mp.reductions_pmps(pure, 3)]


@kit.feature("algebra")
def reduced_pure_states(draw):
    return [dense(one) for one in mp.reductions_mps_as_mpo(state(draw), startsites=[0, 1], stopsites=[1, 4])]


@kit.feature("shapes")
def legs(draw):
    a = operator(draw)
    return [dense(one) for one in (a.ravel(), a.reshape((4, 1)).reshape("prune"), a.transpose((1, 0)), a.reverse())]


@kit.feature("shapes")
def sites(draw):
    grouped = state(draw).group_sites(2)
    return grouped.pdims, dense(grouped.split_sites(2)), dense(grouped.bleg2pleg(0).pleg2bleg(0))


@kit.feature("shapes")
def halves(draw):
    left, right = mp.random_mpa(4, 2, 2, randstate=generator(draw)).split(1)
    return left.pdims, dense(left), dense(right)


@kit.feature("shapes")
def padding(draw):
    a = state(draw, 5)
    return a.pad_bdim(3).bdims, a.pad_bdim(3, force_bdim=True).bdims, dense(a.pad_bdim(3))


@kit.feature("shapes")
def indexing(draw):
    a = operator(draw)
    return dense(a.get_phys([0, 1, draw.integer(0, 1)])), [dense(one) for one in operator(draw, 1).paxis_iter(1)]


@kit.feature("shapes")
def sums_over_legs(draw):
    a = operator(draw)
    return float(a.sum()), dense(a.sum(0)), dense(mp.prune(a.sum([(0, 1), (), (1,)])))


@kit.feature("shapes")
def injection(draw):
    a = operator(draw, 2)
    return dense(mp.inject(a, 1, 2)), dense(mp.inject(a, [0, 2], [1, 1], [np.array(draw.normals(2, 2))] * 2))


@kit.feature("shapes")
def diagonals(draw):
    return [dense(one) for one in mp.diag(operator(draw), 1)], kit.sketch(mp.diag(mp.random_mpa(3, 2, 2)))


@kit.feature("shapes")
def singular_values(draw):
    return list(state(draw).singularvals())


@kit.feature("shapes")
def normal_forms(draw):
    a = state(draw, 5)
    a.normalize(left=2, right=-2)
    form = a.normal_form
    a.lt[1] = 2 * a.lt[1]
    return form, a.normal_form, mp.norm(a)


@kit.feature("shapes")
def compression_to_an_error(draw):
    a = state(draw)
    total = a + a + 0.01 * state(draw)
    return total.compress("svd", relerr=0.05, direction="left"), total.bdims, dense(total)


@kit.feature("shapes")
def compression_by_pairs(draw):
    found, overlap = state(draw).compression("var", bdim=1, var_sites=2, num_sweeps=1, randstate=generator(draw))
    return found.bdims, abs(overlap)


@kit.feature("ground")
def two_sites_at_once(draw):
    return mp.mineig(mp.local_sum(bonds(draw, 3)), minimize_sites=2, **solver(draw))[0].real


@kit.feature("measure")
def local_measurements(draw):
    from mpnum import povm

    found = povm.pauli_povm(draw.integer(2, 3))
    return len(found), kit.sketch(abs(found.probability_map)), kit.sketch(abs(found.linear_inversion_map))


@kit.feature("measure")
def embedded_measurements(draw):
    from mpnum import povm

    pair, psi = povm.MPPovm.from_local_povm(povm.x_povm(2), 2), state(draw)
    blocks = pair.block_pmfs_as_array(psi, "mps", asarray=True)
    return pair.embed(4, 1, 2).pmf_as_array(psi, "mps"), kit.sketch(blocks), pair.repeat(3).outdims


@kit.feature("measure")
def packed_samples(draw):
    from mpnum import povm

    pauli = povm.pauli_mpp(4, 2)
    packed = pauli.sample(generator(draw), state(draw), 3, "cond", n_group=2, mode="mps", pack=True)
    return packed, pauli.unpack_samples(packed)


@kit.feature("measure")
def exact_linear_functions(draw):
    from mpnum import povm

    functions = [lambda s: s[:, 0] == 1, lambda s: s[:, 1] > 2]
    return povm.pauli_mpp(2, 2).lfun(np.array(draw.normals(2)), functions, state(draw, 2), "mps")


@kit.feature("measure")
def estimates_from_other_measurements(draw):
    from mpnum import povm

    psi, wide, narrow = state(draw, 2), povm.pauli_mpps(2, 2), povm.pauli_mpps(1, 2).block(2)
    narrow = povm.MPPovmList(narrow.mpps[:2])
    samples = list(wide.sample(generator(draw), psi, 20, "direct", mode="mps"))
    weights = [np.array(draw.normals(2)) for _ in narrow.mpps]
    estimate, used = narrow.mpps[0].est_pmf_from_mpps(wide, samples)
    return estimate, used, narrow.est_lfun_from(wide, weights, samples), narrow.lfun_from(wide, weights, psi, "mps")


@kit.feature("measure")
def groups_in_files(draw):
    import h5py

    with h5py.File("arrays.h5", "w") as file:
        state(draw).dump(file.create_group("state"))
    with h5py.File("arrays.h5", "r") as file:
        return dense(mp.MPArray.load(file["state"])), int(file["state"].attrs["len"])
