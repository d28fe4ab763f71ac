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


@kit.feature("packets")
def pruned_packets(draw):
    tree = pywt.WaveletPacket2D(np.array(draw.normals(16, 16)), "db1", "sym", maxlevel=2)
    energies = dict((node.path, np.sum(node.data**2)) for node in tree.get_level(2))
    del tree["a" + draw.choice("hvd")]
    return energies, kit.sketch(tree.reconstruct(update=False))


@kit.feature("types")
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


def refused(function, *args):
    try:
        function(*args)
    except ValueError:
        return True
    return False


@kit.feature("decompose")
def lengths(draw):
    size, wavelet = draw.integer(50, 200), pywt.Wavelet("db4")
    found = [pywt.dwt_coeff_len(size, wavelet, mode) for mode in MODES]
    return found, pywt.dwt_max_level(size, wavelet), pywt.swt_max_level(8 * size)


@kit.feature("reconstruct")
def odd_sizes(draw):
    bands = pywt.wavedec(signal(draw, 77), "db2", level=3)
    image = pywt.wavedec2(draw.normals(19, 23), "haar", level=2)
    return kit.sketch(pywt.waverec(bands, "db2")), kit.sketch(pywt.waverec2(image, "haar"))


@kit.feature("reconstruct")
def missing_bands(draw):
    low, high = pywt.dwt(signal(draw, 24), "db2", pywt.MODES.sp1)
    return [kit.sketch(pywt.idwt(a, d, "db2", mode)) for a, d, mode in ((low, None, "sp1"), (None, high, "per"))]


@kit.feature("reconstruct")
def central_parts(draw):
    band, bands = signal(draw, 9), pywt.dwtn(np.array(draw.normals(7, 9)), "db2")
    found = [kit.sketch(pywt.upcoef("a", band, "db2", 2, take)) for take in (17, 20)]
    return found, kit.sketch(pywt.idwtn(bands, "db2", take=(7, 9))), kit.sketch(pywt.idwtn(bands, "db2", take=5))


@kit.feature("reconstruct")
def later_levels(draw):
    return kit.sketch(pywt.swt(signal(draw, 32), "haar")), kit.sketch(pywt.swt(signal(draw, 32), "db2", 2, 1))


@kit.feature("reconstruct")
def mistakes(draw):
    data = signal(draw, 12)
    found = refused(pywt.Wavelet, "db99"), refused(pywt.dwt, data, "db2", "wrap"), refused(pywt.threshold, data, 1, "x")
    return found, refused(pywt.idwt, data, data[2:], "db2"), pywt.idwt(data, data[1:], "db2", "sym", 1)[:2]


@kit.feature("packets")
def edited_packets(draw):
    tree = pywt.WaveletPacket(signal(draw, 48), "db2", "sym")
    other = pywt.WaveletPacket(None, "db2", "sym", maxlevel=2)
    other["aa"], other["ad"], other["d"] = tree["aa"].data, tree["ad"], 2 * tree["d"].data
    return tree.maxlevel, kit.sketch(other.reconstruct(update=True)), [node.path for node in other.get_leaf_nodes()]


@kit.feature("packets")
def walks(draw):
    tree, seen = pywt.WaveletPacket(signal(draw, 32), "haar", maxlevel=2), []
    tree.walk(lambda node: seen.append([node.path, node.level, np.sum(node.data)]) or True)
    tree.walk_depth(lambda node: seen.append(node.path))
    return seen


@kit.feature("packets")
def frequency_order(draw):
    tree = pywt.WaveletPacket2D(np.array(draw.normals(8, 8)), "haar", maxlevel=2)
    rows = [list(row) for row in tree.get_level(2, "freq")]
    return " ".join(node.path for row in rows for node in row), kit.sketch([node.data for node in rows[1]])


@kit.feature("types")
def integers_and_views(draw):
    numbers = [draw.integer(0, 255) for _ in range(24)]
    frozen = np.array(numbers, float)
    frozen.flags.writeable = False
    inputs = numbers, tuple(numbers), np.array(numbers, "uint8"), frozen, frozen[::-2]
    picture = np.array(numbers, "uint8").reshape(4, 6)
    return [kit.sketch(pywt.dwt(each, "db2")) for each in inputs], kit.sketch(pywt.dwt2(picture.T, "haar"))


@kit.feature("types")
def precisions(draw):
    data = signal(draw, 32).astype("float32")
    low, high = pywt.dwt(data, "db2")
    found = [pywt.idwt(low, high, "db2"), pywt.idwt(low, high.astype(float), "db2"), pywt.swt(data, "db2", 1)[0][0]]
    found += [pywt.upcoef("a", low, "db2"), pywt.dwtn(data.reshape(4, 8), "haar")["aa"]]
    return [[str(each.dtype), np.abs(each).sum()] for each in found]


@kit.feature("types")
def thresholds_in_single_precision(draw):
    band = np.array(draw.normals(30), "float32")
    found = [pywt.threshold(band, value, rule) for value in (0.5, np.sqrt(0.3)) for rule in ("soft", "hard")]
    return [[str(each.dtype), np.abs(each).sum()] for each in found]


@kit.feature("types")
def thresholds_of_integers(draw):
    numbers = [draw.integer(-9, 9) for _ in range(6)]
    return [pywt.threshold(numbers, 2.5, rule, 1) for rule in ("soft", "hard", "less")]


@kit.feature("functions")
def catalogue(draw):
    wavelet = pywt.Wavelet(draw.choice(pywt.wavelist("bior")))
    found = list(pywt.families()), kit.digest(list(pywt.families(False))), kit.digest(str(wavelet))
    return found, wavelet.short_family_name, len(wavelet), kit.sketch(wavelet.filter_bank)


@kit.feature("functions")
def other_functions(draw):
    class Bank(object):
        filter_bank = pywt.Wavelet("db%d" % draw.integer(2, 5)).filter_bank

    x = np.linspace(-4, 4, 64)
    given = np.exp(-x * x) * np.cos(draw.integer(4, 7) * x), x
    found = pywt.Wavelet("own", Bank()).wavefun(3), pywt.intwave(given), pywt.intwave("bior1.3", 4)
    return [kit.sketch(each) for each in found], pywt.qmf([1, 2, 3, draw.integer(4, 9)])
