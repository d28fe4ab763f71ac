"""Estimates for two tones in noise, real and complex."""

import kit
import numpy as np
import spectrum


def tones(draw, length=64, real=True):
    steps = np.arange(length)
    signal = np.exp(1j * draw.uniform(0.5, 1.1) * steps) + 0.7 * np.exp(1j * draw.uniform(1.6, 2.4) * steps)
    signal += 0.6 * (np.array(draw.normals(length)) + 1j * np.array(draw.normals(length)))
    return signal.real.copy() if real else signal


def parts(values):
    return kit.sketch([np.real(values), np.imag(values)])


def estimate(estimator):
    estimator()
    return kit.sketch(np.real(estimator.psd))


@kit.feature("fourier")
def windows(draw):
    names = ("kaiser", "gaussian", "blackman", "hann", "nuttall", "cauchy", "bartlett")
    made = [spectrum.Window(2 * draw.integer(10, 30), name) for name in names]
    return [[window.enbw, kit.sketch(window.data)] for window in made]


@kit.feature("fourier")
def periodograms(draw):
    real = spectrum.Periodogram(tones(draw), sampling=draw.uniform(1, 9), window="kaiser")
    both = spectrum.Periodogram(tones(draw, real=False), window="gaussian", NFFT=128)
    smooth = spectrum.pdaniell(tones(draw), 2, NFFT=128)
    return estimate(real), kit.sketch(real.frequencies()), estimate(both), estimate(smooth)


@kit.feature("fourier")
def correlations(draw):
    x, y = tones(draw), tones(draw)
    found = spectrum.CORRELATION(x, y, maxlags=4, norm="coeff"), spectrum.xcorr(x, y, maxlags=3, norm="coeff")
    return found, estimate(spectrum.pcorrelogram(x, lag=12, NFFT=64))


@kit.feature("parametric")
def autoregressive_models(draw):
    kinds = (spectrum.pburg, spectrum.pyule, spectrum.pcovar, spectrum.pmodcovar, spectrum.pminvar)
    return [[estimate(kind(tones(draw, real=real), 4, NFFT=64)) for real in (True, False)] for kind in kinds]


@kit.feature("parametric")
def moving_averages(draw):
    average = spectrum.pma(tones(draw), 3, 10, NFFT=64)
    mixed = spectrum.parma(tones(draw, 128), 5, 3, 24, NFFT=128)
    return estimate(average), parts(average.ma), estimate(mixed), parts(mixed.ar)


@kit.feature("parametric")
def sides_and_recursions(draw):
    model = spectrum.pburg(tones(draw), 3, NFFT=64)
    model()
    model.sides = "twosided"
    weights, error, reflections = spectrum.LEVINSON(spectrum.CORRELATION(tones(draw), maxlags=4, norm="biased"))
    return kit.sketch(model.psd), parts(model.reflection), weights, error, reflections


@kit.feature("tapers")
def subspaces(draw):
    kinds = (spectrum.pmusic, spectrum.pev)
    return [estimate(kind(tones(draw, real=False), 8, NSIG=2, NFFT=64)) for kind in kinds]


@kit.feature("tapers")
def slepian_tapers(draw):
    tapers, concentrations = spectrum.dpss(2 * draw.integer(24, 40), draw.choice([2.0, 2.5, 3.0]), 4)
    return kit.sketch(tapers), concentrations


@kit.feature("tapers")
def multitaper_spectra(draw):
    rules = ("unity", "eigen", "adapt")
    return [kit.sketch(spectrum.pmtm(tones(draw), NW=2.5, k=4, NFFT=64, method=rule, show=False)) for rule in rules]


@kit.feature("sides")
def other_windows(draw):
    names = "bartlett_hann blackman_harris blackman_nuttall bohman hamming lanczos poisson tukey parzen flattop riesz"
    length = draw.integer(15, 40)
    return [spectrum.Window(length, name).enbw for name in (names + " poisson_hanning rectangular cosine").split()]


@kit.feature("sides")
def shaped_windows(draw):
    shapes = [("chebwin", {"attenuation": 60}), ("tukey", {"r": 0.3}), ("kaiser", {"beta": 5})]
    return [kit.sketch(spectrum.create_window(draw.integer(15, 40), name, **shape)) for name, shape in shapes]


@kit.feature("sides")
def window_responses(draw):
    window = spectrum.Window(draw.integer(15, 40), "hamming")
    return kit.sketch(window.response[1000:1050]), len(window.frequencies), window.mean_square


@kit.feature("sides")
def conversions(draw):
    found = []
    for path in (
        ["centerdc", "onesided"],
        ["twosided", "centerdc"],
        ["twosided", "onesided"],
        ["centerdc", "twosided"],
    ):
        model = spectrum.Periodogram(tones(draw), sampling=8)
        model()
        for sides in path:
            model.sides = sides
        found.append([kit.sketch(model.psd)[:2], model.frequencies()[1], model.power()])
    return found


@kit.feature("sides")
def smoothed_periodograms(draw):
    cases = [(real, half) for real in (True, False) for half in (1, 3, 4)]
    return [kit.sketch(spectrum.DaniellPeriodogram(tones(draw, real=real), half)[0])[:2] for real, half in cases]


@kit.feature("sides")
def plain_periodograms(draw):
    model = spectrum.FourierSpectrum(tones(draw, 50), NFFT="nextpow2", window="hamming")
    model.periodogram()
    return kit.sketch(model.psd), kit.sketch(spectrum.speriodogram(list(tones(draw, 31)), sampling=2))


@kit.feature("sides")
def cross_correlograms(draw):
    x, y = tones(draw), tones(draw)
    ways = [("xcorr", "bartlett"), ("CORRELATION", "hann"), ("xcorr", "rectangular"), ("xcorr", "gaussian")]
    return [kit.sketch(spectrum.CORRELOGRAMPSD(x, y, 9, shape, NFFT=32, correlation_method=way)) for way, shape in ways]


@kit.feature("sides")
def coefficients_of_complex_signals(draw):
    x = tones(draw, real=False)
    return parts(spectrum.CORRELATION(x, maxlags=3, norm="coeff")), parts(spectrum.xcorr(x, maxlags=3, norm="coeff")[0])


@kit.feature("sides")
def tools_and_waveforms(draw):
    x = np.array(draw.uniforms(8))
    made = [spectrum.cshift(x, 3), spectrum.twosided_2_onesided(x), spectrum.pow2db(x), spectrum.chirp(x, f1=5)]
    made += [spectrum.morlet(-2, 2, 9), spectrum.mexican(-2, 2, 8)]
    return [kit.sketch(values)[1:] for values in made], spectrum.nextpow2(draw.integer(9, 900))


@kit.feature("parametric")
def chosen_orders(draw):
    x = tones(draw)
    return [len(spectrum.arburg(x, 12, name)[0]) for name in ("AIC", "AICc", "KIC", "FPE", "MDL")]


@kit.feature("parametric")
def fast_covariance_methods(draw):
    x = tones(draw, real=False)
    first, second = spectrum.arcovar_marple(x, 4), spectrum.modcovar_marple(x, 4)
    return parts(first[0][:4]), np.real(first[1]), parts(second[0][:4]), np.real(second[1])


@kit.feature("parametric")
def least_squares(draw):
    fits = [method(tones(draw, 41), 3) for method in (spectrum.arcovar, spectrum.modcovar)]
    return [[parts(weights), float(error)] for weights, error in fits]


@kit.feature("parametric")
def small_mixed_models(draw):
    ar, ma, noise = spectrum.arma_estimate(tones(draw, 100), 4, 2, 12)
    return parts(ar), parts(ma), np.real(noise), kit.sketch(spectrum.arma2psd([0.5], [0.3], NFFT=16, sides="centerdc"))


def reflections(draw):
    return [draw.uniform(-0.6, 0.6) for _ in range(5)]


@kit.feature("prediction")
def polynomials(draw):
    poly, error = spectrum.rc2poly(reflections(draw), 2)
    lags = spectrum.poly2ac(poly, error)
    return parts(poly), error, parts(lags), parts(spectrum.poly2rc(poly, error)), parts(spectrum.ac2poly(lags)[0])


@kit.feature("prediction")
def other_parameters(draw):
    values = reflections(draw)
    ways = (spectrum.rc2is, spectrum.is2rc, spectrum.rc2lar, spectrum.lar2rc)
    return [kit.sketch(way(values)) for way in ways], parts(spectrum.rc2ac(values, 3))


@kit.feature("prediction")
def line_frequencies(draw):
    poly = np.real(spectrum.lsf2poly([0.5 * step + draw.uniform(0.2, 0.5) for step in range(5)]))
    return poly, sorted(np.abs(spectrum.poly2lsf(poly)))


@kit.feature("prediction")
def predictors(draw):
    return spectrum.lpc(tones(draw, 30), 3)


@kit.feature("prediction")
def data_matrices(draw):
    methods = ("autocorrelation", "prewindowed", "postwindowed", "covariance", "modified")
    return [kit.sketch(spectrum.corrmtx(tones(draw, 9), 2, method)) for method in methods]


@kit.feature("prediction")
def linear_systems(draw):
    column, right = np.array(draw.uniforms(2)) + 0.3j, tones(draw, 3, False)
    matrix = spectrum.pascal(3)
    solved = [spectrum.CHOLESKY(matrix, right, method) for method in ("scipy", "numpy", "numpy_solver")]
    return [parts(values) for values in solved + [spectrum.HERMTOEP(4.0, column, right)]]


@kit.feature("prediction")
def zeros_and_poles(draw):
    zeros, poles, gain = spectrum.tf2zp([2.0, draw.uniform(3, 4), 0.5], [1.0, 0.4, draw.uniform(0.5, 1)])
    return sorted(np.real(zeros)), np.abs(poles), gain


@kit.feature("tapers")
def chosen_subspaces(draw):
    x = tones(draw)
    rules = ({"criteria": "aic"}, {"criteria": "mdl"}, {"threshold": 2})
    return [kit.sketch(spectrum.music(x, 8, NFFT=32, **rule)[0]) for rule in rules], estimate(
        spectrum.pev(x, 8, NSIG=4)
    )


@kit.feature("tapers")
def given_tapers(draw):
    tapers, concentrations = spectrum.dpss(45, 3)
    return tapers.shape, kit.sketch(spectrum.pmtm(tones(draw, 45), e=tapers, v=concentrations, show=False))


def recording(draw):
    """Quiet sound, as a WAV file holds it."""
    return np.clip(40 * tones(draw, 96), -120, 120).astype(np.int16)


@kit.feature("samples")
def recorded_periodograms(draw):
    return estimate(spectrum.Periodogram(recording(draw), sampling=8000))


@kit.feature("samples")
def recorded_correlations(draw):
    return [spectrum.CORRELATION(recording(draw), maxlags=2, norm=norm) for norm in ("biased", "unbiased")]


@kit.feature("samples")
def recorded_models(draw):
    return [estimate(kind(recording(draw), 4, NFFT=32)) for kind in (spectrum.pyule, spectrum.pburg)]


@kit.feature("samples")
def recorded_averages(draw):
    return estimate(spectrum.pma(recording(draw), 3, 8, NFFT=32))


@kit.feature("samples")
def recorded_predictors(draw):
    return spectrum.lpc(recording(draw), 3)


@kit.feature("samples")
def lists_of_counts(draw):
    counts = [draw.integer(0, 50) for _ in range(32)]
    return spectrum.aryule(counts, 2)[0], spectrum.xcorr(counts, maxlags=1)[0], estimate(spectrum.pburg(counts, 2))
