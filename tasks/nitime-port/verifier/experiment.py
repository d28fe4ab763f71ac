"""Short random recordings. Sampling intervals are whole milliseconds, so that no time is rounded."""

import kit
import numpy as np
from nitime import algorithms, analysis, utils
from nitime import timeseries as ts


def recording(draw, channels, length):
    return np.sin(draw.uniform(0.3, 1.2) * np.arange(length)) + np.array(draw.normals(channels, length))


def series(draw, channels, length):
    return ts.TimeSeries(recording(draw, channels, length), sampling_rate=2)


def parts(*arrays):
    """One sketch of the real and imaginary parts of all the arrays."""
    return kit.sketch([[np.real(array), np.imag(array)] for array in arrays])


def times(*values):
    """Each in nanoseconds, with its unit."""
    return [[np.asarray(value) // 1000, value.time_unit] for value in values]


def spikes(draw):
    return ts.TimeArray(np.cumsum([draw.integer(2, 30) for _ in range(5)]), time_unit="ms")


@kit.feature("spectra")
def multitaper(draw):
    return [parts(values) for values in algorithms.multi_taper_psd(recording(draw, 2, 48), Fs=10.0)]


@kit.feature("spectra")
def adaptive_multitaper(draw):
    return parts(*algorithms.multi_taper_psd(recording(draw, 1, 45)[0], NW=3, adaptive=True, jackknife=False))


@kit.feature("spectra")
def few_tapers(draw):
    return parts(*algorithms.multi_taper_psd(recording(draw, 2, 33), NW=1.5, adaptive=True, jackknife=False))


@kit.feature("spectra")
def cross_spectra(draw):
    return parts(*algorithms.multi_taper_csd(recording(draw, 2, 41), Fs=4.0, BW=0.5, NFFT=51))


@kit.feature("spectra")
def periodograms(draw):
    data = recording(draw, 2, 31)
    return parts(*algorithms.periodogram(data, Fs=8.0)), parts(*algorithms.periodogram_csd(data))


@kit.feature("spectra")
def complex_spectra(draw):
    data = recording(draw, 2, 24) + 1j * recording(draw, 2, 24)
    return parts(*algorithms.periodogram(data)), parts(*algorithms.multi_taper_psd(data, NW=2, jackknife=False))


@kit.feature("spectra")
def tapers(draw):
    windows, concentrations = algorithms.dpss_windows(30, draw.uniform(2, 3), 3)
    return parts(windows**2), concentrations


@kit.feature("times")
def time_arithmetic(draw):
    t = spikes(draw)
    return times(t + 5, 200 - t, t * 2, t[1] - t[0], -t[2]), t / t[0], t > 40, t == t[2]


@kit.feature("times")
def time_reductions(draw):
    t = spikes(draw)
    return times(t.min(), t.max(), t.sum(), t.ptp(), t[:2].mean())


@kit.feature("times")
def time_lookup(draw):
    t = spikes(draw)
    near = int(t[2]) // 10**9
    cut = t.during(ts.Epochs(near - 1, 500, time_unit="ms"))
    return t.index_at(near), t.index_at(near + 1, mode="before"), t.index_at(near + 1, mode="after"), times(cut)


@kit.feature("times")
def time_units(draw):
    t = spikes(draw)
    t[0] = 1
    t.convert_unit("s")
    return times(t + 1, ts.TimeArray(draw.integer(1, 9) / 4.0, "m"), ts.TimeArray([t[1], t[2]])), repr(t[1])


@kit.feature("times")
def uniform_times(draw):
    t = ts.UniformTime(length=5, sampling_interval=draw.integer(2, 9), t0=10, time_unit="ms")
    other = ts.UniformTime(duration=1, sampling_rate=4)
    return times(t, t[2], t.max(), t.duration, t.at(13), other), int(t.index_at(15)), t.index_at([11, 17])


@kit.feature("times")
def shifted_times(draw):
    t = ts.UniformTime(length=4, sampling_interval=2, time_unit="ms")
    t *= draw.integer(2, 5)
    t += 3
    return times(t, t.sampling_interval), float(t.sampling_rate)


@kit.feature("times")
def frequencies(draw):
    rate = ts.Frequency(draw.choice([2, 4, 8]), time_unit="ms")
    return float(rate), int(rate.to_period()), repr(rate), repr(series(draw, 1, 4).sampling_rate)


@kit.feature("times")
def series_by_time(draw):
    data = ts.TimeSeries(recording(draw, 2, 60), sampling_interval=4, t0=100, time_unit="ms")
    start = 102 + 4 * draw.integer(0, 30)
    piece = data.during(ts.Epochs(start, duration=40, time_unit="ms"))
    return float(data.sampling_rate), data.at(start + 2), data[ts.TimeArray(start, "ms")], parts(piece.data)


@kit.feature("times")
def several_epochs(draw):
    epochs = ts.Epochs(t0=[3, draw.integer(6, 10)], duration=2, offset=1)
    cut = series(draw, 2, 40)[epochs]
    return len(epochs), times(epochs.start, epochs.duration, epochs[1].stop, cut.t0), cut.shape, parts(cut.data)


@kit.feature("times")
def series_arithmetic(draw):
    data = series(draw, 2, 6)
    other = (data * 3 + 1) / 2
    other -= 1
    joined = ts.concatenate_time_series([data, other])
    return parts(joined.data), times(joined.duration, joined.time[-1])


@kit.feature("times")
def marked_events(draw):
    events = ts.Events(spikes(draw), labels=["trial"], indices=[[4, 3, 2, 1, 0]], size=draw.normals(5))
    later = events[ts.Epochs(events.time[2], events.time[4])]
    return len(events), events.index.trial, times(later.time, events[1].time), later.data["size"]


@kit.feature("utilities")
def covariances(draw):
    x, y = recording(draw, 2, 15), recording(draw, 2, 15)
    return parts(utils.crosscov(x, y, all_lags=True), utils.autocorr(x, axis=0), utils.autocov_vector(x, nlags=3))


@kit.feature("utilities")
def complex_covariances(draw):
    x = recording(draw, 1, 8)[0] + 1j * recording(draw, 1, 8)[0]
    # Enough is added to hide the rounding errors of single precision.
    return parts(utils.autocov(x)), parts(utils.autocorr(x.astype("complex64")).astype(complex) + 5 + 5j)


@kit.feature("utilities")
def convolutions(draw):
    x, y = np.array(draw.normals(9)), np.array(draw.normals(4))
    return [parts(utils.fftconvolve(x, y, mode, axis=0)) for mode in ("full", "same", "valid")]


@kit.feature("utilities")
def scaling(draw):
    x = 5 + recording(draw, 3, 6)
    return parts(utils.zscore(x, 0), utils.percent_change(x), utils.dB(x), utils.minmax_norm(x), utils.zero_pad(x, 8))


@kit.feature("utilities")
def thresholds(draw):
    x = recording(draw, 3, 3)
    return utils.threshold_arr(x, 0.5)[:2], parts(utils.thresholded_arr(x, -0.5, 0.5, fill_val=0))


@kit.feature("utilities")
def phases(draw):
    x = 3 * np.array(draw.normals(9))
    return parts(utils.circularize(x), utils.unwrap_phases(x.copy())), utils.get_freqs(3, 7)


@kit.feature("utilities")
def indices(draw):
    cube = np.zeros((2, 2, 2), int)
    utils.fill_diagonal(cube, draw.integer(1, 9))
    return cube, utils.diag_indices_from(cube), utils.tril_indices(3, -1), utils.get_bounds(np.arange(9), 2, 5)


@kit.feature("utilities")
def wavelets(draw):
    centre = draw.uniform(8, 12)
    return parts(algorithms.wmorlet(centre, 2, 50), algorithms.wfmorlet_fft(centre, 2, 50))


@kit.feature("utilities")
def boxcar_and_correlation(draw):
    x = recording(draw, 2, 21)
    return parts(*algorithms.correlation_spectrum(x[0], x[1])), parts(algorithms.boxcar_filter(x, 0.1, 0.3))


@kit.feature("coherence")
def welch(draw):
    data = recording(draw, 2, 70)
    return parts(*algorithms.get_spectra(data, {"NFFT": 16, "Fs": 2.0})), parts(*algorithms.get_spectra(data[0]))


@kit.feature("coherence")
def coherence_functions(draw):
    data, method = recording(draw, 3, 64), {"NFFT": 16}
    found = algorithms.coherency(data, method), algorithms.coherence_regularized(data, 0.1, 10, method)
    found += algorithms.coherence_partial(data[:2], data[2], method), [algorithms.coherence_bavg(data, 0, 2, method)]
    return [parts(*values) for values in found]


@kit.feature("coherence")
def cached_coherence(draw):
    pairs = [(0, 1), (1, 2)]
    _, cache = algorithms.cache_fft(recording(draw, 3, 64), pairs, lb=0.5, ub=2, method={"NFFT": 16})
    power = algorithms.cache_to_psd(cache, pairs)[1]
    return parts(algorithms.cache_to_coherency(cache, pairs), algorithms.cache_to_relative_phase(cache, pairs), power)


@kit.feature("coherence")
def spectral_analyzer(draw):
    found = analysis.SpectralAnalyzer(series(draw, 2, 75))
    return [parts(*getattr(found, name)) for name in ("psd", "cpsd", "spectrum_fourier", "spectrum_multi_taper")]


@kit.feature("coherence")
def coherence_analyzer(draw):
    found = analysis.CoherenceAnalyzer(series(draw, 3, 64), {"this_method": "welch", "NFFT": 16, "n_overlap": 8})
    return parts(found.coherence, found.coherence_partial, found.delay[0, 1, 1:-1])


@kit.feature("coherence")
def multitaper_coherence(draw):
    data = series(draw, 2, 32)
    found = analysis.MTCoherenceAnalyzer(data), analysis.MTCoherenceAnalyzer(data, bandwidth=0.375)
    return [parts(one.coherence, one.frequencies) for one in found]


@kit.feature("coherence")
def sparse_and_seed_coherence(draw):
    data, method = series(draw, 3, 64), {"this_method": "welch", "NFFT": 16}
    sparse = analysis.SparseCoherenceAnalyzer(data, [(0, 2)], dict(method))
    seed = analysis.SeedCoherenceAnalyzer(series(draw, 2, 64), data, dict(method), lb=0.2)
    return parts(sparse.coherence, sparse.frequencies), parts(seed.coherency)


@kit.feature("events")
def haemodynamic_responses(draw):
    from nitime.fmri import hrf

    tau = draw.uniform(0.9, 1.4)
    return hrf.gamma_hrf(8, tau=tau), parts(
        hrf.gamma_hrf(9.0, delta=1.9, Fs=2.0), hrf.polonsky_hrf(1, 0.1, 7 * tau, 0.03, 7, 0.1, 9)
    )


def trials(draw, **options):
    events = np.zeros(100, dtype=int)
    for block in range(6):
        events[2 + 14 * block + draw.integer(0, 5)] = 1 + block % 2
    bold = np.convolve(events, [0, 1, 3, 2, 1])[:100] + 0.1 * np.array(draw.normals(100))
    bold, events = [ts.TimeSeries(data, sampling_interval=1.0) for data in (bold, events)]
    return analysis.EventRelatedAnalyzer(bold, events, 6, **options)


@kit.feature("events")
def event_related(draw):
    found = trials(draw)
    return [parts(one.data) for one in (found.FIR, found.eta, found.xcorr_eta, found.et_data[0][1])]


@kit.feature("events")
def baselines(draw):
    found = trials(draw, offset=1, correct_baseline=True).eta
    return parts(found.data), times(found.t0)


@kit.feature("events")
def timed_events(draw):
    events = ts.Events([2, draw.integer(5, 9), 12.5])
    return parts(analysis.EventRelatedAnalyzer(series(draw, 2, 40), events, 4).eta.data)


@kit.feature("events")
def normalisation(draw):
    found = analysis.NormalizationAnalyzer(series(draw, 2, 15) + 50)
    return parts(found.z_score.data, found.percent_change.data)


@kit.feature("events")
def correlations(draw):
    data = series(draw, 3, 12)
    found, seed = analysis.CorrelationAnalyzer(data), analysis.SeedCorrelationAnalyzer(series(draw, 2, 12), data)
    return parts(found.corrcoef, found.xcorr.data, seed.corrcoef), times(found.xcorr.t0)


@kit.feature("events")
def morlet_analyzer(draw):
    data = ts.TimeSeries(recording(draw, 1, 64)[0], sampling_rate=50)
    found = analysis.MorletWaveletAnalyzer(data, f_min=10, f_max=20, nfreqs=3)
    return parts(found.analytic.data), sorted(found.parameters)


@kit.feature("models")
def autoregression(draw):
    data = utils.ar_generator(100, coefs=[draw.uniform(0.3, 0.7), -0.3], v=np.array(draw.normals(100)))[0]
    weights, variance = algorithms.AR_est_YW(data, 3)
    return parts(weights, algorithms.AR_est_LD(data, 2)[0]), parts(*algorithms.AR_psd(weights, variance, n_freqs=15))


@kit.feature("models")
def granger(draw):
    data = np.array(draw.normals(2, 100))
    data[1, 1:] += draw.uniform(0.5, 0.9) * data[0, :-1]
    found = analysis.GrangerAnalyzer(ts.TimeSeries(data, sampling_rate=1.0), [(0, 1)], 2, n_freqs=15)
    return parts(found.causality_xy[1, 0], found.causality_yx[1, 0]), parts(*algorithms.MAR_est_LWR(data, 3))


@kit.feature("models")
def spectral_lines(draw):
    data = np.sin(2 * np.pi * draw.integer(10, 20) / 64.0 * np.arange(64)) + 0.05 * np.array(draw.normals(64))
    return parts(*utils.detect_lines(data, (3, 5), p=1e-4))


@kit.feature("models")
def envelopes(draw):
    return parts(analysis.HilbertAnalyzer(series(draw, 2, 31)).analytic.data)


@kit.feature("models")
def signal_to_noise(draw):
    found = analysis.SNRAnalyzer(series(draw, 3, 33))
    return parts(found.mt_frequencies, found.mt_snr, found.mt_information), found.correlation


@kit.feature("models")
def finite_filters(draw):
    found = analysis.FilterAnalyzer(series(draw, 2, 65), lb=0.11, ub=0.52, filt_order=10)
    return [parts(one.data) for one in (found.filtered_fourier, found.fir, found.filtered_boxcar)]


def recursive(draw, kind, low, high):
    return parts(analysis.FilterAnalyzer(series(draw, 2, 90), lb=low, ub=high, gstop=12, iir_ftype=kind).iir.data)


@kit.feature("models")
def recursive_filters(draw):
    return recursive(draw, "butter", 0, 0.3), recursive(draw, "cheby1", 0.4, None), recursive(draw, "cheby1", 0.3, 0.5)


@kit.feature("models")
def slow_band(draw):
    return recursive(draw, "cheby1", 0.06, 0.3)
