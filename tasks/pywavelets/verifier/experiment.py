"""Transforms of random signals, each much longer than its filters."""

import kit
import numpy as np
import pywt

MODES = ["zpd", "cpd", "sym", "ppd", "sp1", "per"]


def signal(draw, length):
    return np.cumsum(draw.normals(length)) + draw.uniform(2, 5)


@kit.feature("decompose")
def one_level(draw):
    names = ["haar", "db3", "sym4", "coif1", "bior2.2", "rbio1.3"]
    return [kit.sketch(pywt.dwt(signal(draw, 41), name, mode)) for name, mode in zip(draw.shuffled(names), MODES)]


@kit.feature("decompose")
def many_levels(draw):
    bands = pywt.wavedec(signal(draw, 100), "db3")
    image = pywt.wavedec2(np.array(draw.normals(26, 30)), "db2", level=2)
    return [kit.sketch(band) for band in bands], [kit.sketch(band) for band in image], pywt.dwt_max_level(100, 6)


@kit.feature("decompose")
def packets(draw):
    tree = pywt.WaveletPacket(signal(draw, 64), "db2", maxlevel=3)
    return [[node.path, np.sum(node.data**2)] for node in tree.get_level(3, "freq")]


@kit.feature("reconstruct")
def denoising(draw):
    bands, found = pywt.wavedec(signal(draw, 96), "sym4", "sym", level=2), []
    for rule in ("soft", "hard", "greater", "less"):
        kept = [bands[0]] + [pywt.threshold(band, draw.uniform(0.3, 1), rule) for band in bands[1:]]
        found.append(kit.sketch(pywt.waverec(kept, "sym4", "sym")))
    return found


@kit.feature("reconstruct")
def images_and_volumes(draw):
    smooth, (across, down, _) = pywt.dwt2(np.array(draw.normals(18, 20)), "bior2.2", "per")
    image = pywt.idwt2((smooth, (across, down, None)), "bior2.2", "per")
    bands = pywt.dwtn(np.array(draw.normals(8, 8, 8)), "db2")
    bands["ddd"] = None
    return kit.sketch(image), kit.sketch(bands["ada"]), kit.sketch(pywt.idwtn(bands, "db2"))


@kit.feature("reconstruct")
def stationary(draw):
    return kit.sketch(pywt.swt(signal(draw, 64), "db2", 3)), kit.sketch(pywt.swt2(draw.normals(16, 16), "haar", 2))


@kit.feature("reconstruct")
def pruned_packets(draw):
    tree = pywt.WaveletPacket2D(np.array(draw.normals(16, 16)), "db1", "sym", maxlevel=2)
    energies = dict((node.path, np.sum(node.data**2)) for node in tree.get_level(2))
    del tree["a" + draw.choice("hvd")]
    return energies, kit.sketch(tree.reconstruct(update=False))


@kit.feature("reconstruct")
def single_bands_and_precision(draw):
    coarse = pywt.downcoef("a", signal(draw, 60), "coif1", level=2)
    low, _ = pywt.dwt((10 + np.array(draw.uniforms(40))).astype("float32"), "db2")
    return kit.sketch(coarse), kit.sketch(pywt.upcoef("d", coarse, "coif1", 2, 60)), str(low.dtype), kit.sketch(low)


@kit.feature("functions")
def cascades(draw):
    found = []
    for name in ("db%d" % draw.integer(2, 9), "coif%d" % draw.integer(1, 4), draw.choice(["bior2.4", "rbio4.4"])):
        wavelet = pywt.Wavelet(name)
        found.append([wavelet.family_name, wavelet.symmetry, wavelet.orthogonal, wavelet.vanishing_moments_psi])
        found.append([kit.sketch(part) for part in wavelet.wavefun(draw.integer(3, 6))])
    return found


@kit.feature("functions")
def frequencies(draw):
    name = "sym%d" % draw.integer(3, 8)
    scaled = pywt.scal2frq(name, draw.uniform(1, 9), draw.uniform(0.1, 1))
    return pywt.centfrq(name), scaled, kit.sketch(pywt.intwave(name, 5)), kit.digest(pywt.wavelist())


@kit.feature("functions")
def a_custom_wavelet(draw):
    angle = draw.uniform(0.6, 1.2)
    cos, sin = np.cos(angle), np.sin(angle)
    bank = pywt.orthfilt([1 - cos + sin, 1 + cos + sin, 1 + cos - sin, 1 - cos - sin])
    wavelet = pywt.Wavelet("rotated", filter_bank=bank)
    wavelet.orthogonal = True
    return wavelet.inverse_filter_bank, kit.sketch(wavelet.wavefun(4)), kit.sketch(pywt.dwt(signal(draw, 30), wavelet))
