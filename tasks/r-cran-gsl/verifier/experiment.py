"""One R process for each milestone. Arguments are drawn from the package's own generator."""

import kit

PRELUDE = """
suppressMessages(library(gsl))
emit <- function(name, values) cat("@", name, sprintf("%.15g", as.numeric(unlist(values))), "\\n")
r <- rng_alloc("ranlxd1")
invisible(rng_set(r, seed))
between <- function(low, high, n = 12) low + (high - low) * rng_uniform_pos(r, n)
"""


def compute(draw, script):
    kit.write("run.R", f"seed <- {draw.seed()}{PRELUDE}{script}")
    output = kit.run(["Rscript", "--default-packages=stats,utils", "run.R"])
    lines = [line.split() for line in output.splitlines() if line.startswith("@ ")]
    return {name: kit.sketch(values) for _, name, *values in lines}


@kit.feature("generators")
def streams(draw):
    script = """
    kinds <- c("mt19937", "ranlxs0", "ranlxs1", "ranlxs2", "ranlxd1", "ranlxd2", "ranlux", "ranlux389", "cmrg", "mrg",
               "taus", "taus2", "gfsr4", "minstd")
    for (kind in kinds) {
      g <- rng_alloc(kind)
      rng_set(g, seed)
      raw <- rng_get(g, 20) %% 1000
      copy <- rng_clone(g)
      emit(rng_name(g), list(raw, 100 * rng_uniform(g, 20), rng_uniform_int(copy, 97, 20), log2(rng_max(g))))
    }
    """
    return compute(draw, script)


@kit.feature("functions")
def special_functions(draw):
    script = """
    x <- between(0.2, 6)
    u <- between(0.05, 0.9)
    emit("airy", list(airy_Ai(-x), airy_Bi(u), airy_Ai_deriv(x - 3), airy_zero_Ai(1:4)))
    emit("bessel", list(bessel_J0(x), bessel_Y1(x), bessel_Jnu(u, x), bessel_Knu(u, x), bessel_Jn_array(0, 4, x)))
    emit("gamma", list(lngamma(x), gamma_inc_P(x, 4 * u), beta_inc(x, rev(x), u), psi(x), poch(x, u)))
    emit("zeta", list(zeta(1 + x), hzeta(2 + u, x), eta(x), dilog(-x), clausen(x)))
    emit("elliptic", list(ellint_Kcomp(u), ellint_E(x, u), ellint_RF(x, u, rev(x)), elljac(x, u)))
    emit("hypergeometric", list(hyperg_1F1(u, 1 + x, 2 * u), hyperg_2F1(u, rev(u), 2 + x, u / 2), hyperg_0F1(x, u)))
    emit("polynomials", list(legendre_Pl(5, u), legendre_sphPlm(4, 2, u), laguerre_n(4, u, x), gegenpoly_n(3, x, u)))
    emit("physics", list(debye_3(x), fermi_dirac_half(x), synchrotron_1(x), transport_2(x), hydrogenicR_1(2, x)))
    emit("others", list(lambert_W0(x), dawson(x), erfc(u), expint_E1(x), Si(x), coupling_3j(2, 2, 2, 2, -2, 0)))
    given <- expint_Ei(x, give = TRUE)
    emit("given", list(given$val, given$status, given$err < 1e-9))
    outside <- bessel_K0(c(x, -x), give = TRUE)
    emit("outside", list(is.na(outside$val), outside$status, dim(bessel_J1(matrix(x, 3)))))
    """
    return compute(draw, script)


@kit.feature("integrals")
def shifted_sequences(draw):
    script = """
    f <- function(p) bessel_J0(4 * p[, 1]) * ellint_Ecomp(0.9 * p[, 2]) + erf(p[, 3])
    for (kind in c("sobol", "niederreiter_2")) {
      q <- qrng_alloc(kind, 3)
      first <- qrng_get(q, 20 + seed %% 50)
      copy <- qrng_clone(q)
      points <- sweep(qrng_get(copy, 256), 2, between(0, 1, 3), "+") %% 1
      qrng_init(q)
      emit(kind, list(first, qrng_get(q, 5)))
      emit(paste0(kind, "_integral"), mean(f(points)))
    }
    emit("random_integral", mean(f(matrix(between(0, 1, 768), ncol = 3))))
    """
    return compute(draw, script)
