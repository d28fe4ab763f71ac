"""Short random recordings. Sampling intervals are whole milliseconds, so that no time is rounded."""

import kit
import numpy as np
from nitime import algorithms, analysis, timeseries, utils


def recording(draw, channels, length):
    wave = np.sin(draw.uniform(0.3, 1.2) * np.arange(length))
    return wave + np.array(draw.normals(channels, length))


def parts(values):
    return kit.sketch([np.real(values), np.imag(values)])


@kit.feature("spectra")
def multitaper(draw):
    data = recording(draw, 2, 96)
    frequencies, power, variance = algorithms.multi_taper_psd(data, Fs=10.0)
    _, adapted, freedom = algorithms.multi_taper_psd(data[0], NW=3, adaptive=True, jackknife=False)
    return [kit.sketch(values) for values in (frequencies, power, variance, adapted, freedom)], power[0, :4]


@kit.feature("spectra")
def periodograms(draw):
    data = recording(draw, 3, 64)
    return kit.sketch(algorithms.periodogram(data, Fs=8.0)), parts(algorithms.periodogram_csd(data)[1])


@kit.feature("spectra")
def tapers_and_coherence(draw):
    tapers, concentrations = algorithms.dpss_windows(50, draw.uniform(2, 3), 4)
    _, coherence = algorithms.coherence(recording(draw, 3, 80), {"this_method": "multi_taper_csd"})
    return kit.sketch(tapers**2), concentrations, kit.sketch(np.real(coherence))


@kit.feature("events")
def times_and_epochs(draw):
    series = timeseries.TimeSeries(recording(draw, 2, 60), sampling_interval=4, t0=100, time_unit="ms")
    start = 102 + 4 * draw.integer(0, 30)
    piece = series.during(timeseries.Epochs(start, duration=40, time_unit="ms"))
    spikes = timeseries.TimeArray(np.cumsum([draw.integer(1, 30) for _ in range(8)]), time_unit="ms")
    later = np.asarray(spikes + 5).tolist()
    return float(series.sampling_rate), series.at(start + 2), kit.sketch(piece.data), later, int(spikes.max())


@kit.feature("events")
def haemodynamic_responses(draw):
    from nitime.fmri import hrf

    shape = hrf.gamma_hrf(10.0, tau=draw.uniform(0.9, 1.4), delta=2.0)
    events = np.zeros(160, dtype=int)
    for block in range(10):
        events[14 * block + draw.integer(0, 7)] = 1 + block % 2
    bold = np.convolve(events, shape)[:160] + 0.1 * np.array(draw.normals(160))
    series = [timeseries.TimeSeries(data, sampling_interval=1.0) for data in (bold, events)]
    analyzer = analysis.EventRelatedAnalyzer(series[0], series[1], 8)
    return shape, analyzer.FIR.data, kit.sketch(np.real(analyzer.eta.data))


@kit.feature("events")
def normalisation(draw):
    analyzer = analysis.NormalizationAnalyzer(timeseries.TimeSeries(50 + recording(draw, 2, 30), sampling_rate=2.0))
    return kit.sketch(analyzer.z_score.data), kit.sketch(analyzer.percent_change.data)


@kit.feature("causality")
def autoregression(draw):
    noise = np.array(draw.normals(200))
    series, _, _ = utils.ar_generator(200, coefs=[draw.uniform(0.3, 0.7), -0.3], v=noise)
    weights, variance = algorithms.AR_est_YW(series, 3)
    spectrum = algorithms.AR_psd(weights, variance, n_freqs=32)[1]
    return np.real(weights), np.real(algorithms.AR_est_LD(series, 2)[0]), kit.sketch(spectrum)


@kit.feature("causality")
def granger(draw):
    data = np.array(draw.normals(2, 200))
    data[1, 1:] += draw.uniform(0.5, 0.9) * data[0, :-1]
    analyzer = analysis.GrangerAnalyzer(timeseries.TimeSeries(data, sampling_rate=1.0), [(0, 1)], 2, n_freqs=16)
    return analyzer.causality_xy[1, 0], analyzer.causality_yx[1, 0], analyzer.model_coef[0, 1]


@kit.feature("causality")
def filters_and_envelopes(draw):
    series = timeseries.TimeSeries(recording(draw, 2, 64), sampling_rate=1.0)
    band = analysis.FilterAnalyzer(series, lb=0.04, ub=0.21).filtered_fourier
    return kit.sketch(band.data), kit.sketch(analysis.HilbertAnalyzer(series).amplitude.data)
