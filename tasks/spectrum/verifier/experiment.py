"""Estimates for two tones in noise, real and complex. Every length is even."""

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
