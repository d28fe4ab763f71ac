"""Networks that start from Chainer's own initial weights. They are smooth wherever a gradient is taken."""

import copy
import pickle
import struct

import chainer
import kit
import numpy as np
from chainer import functions as F
from chainer import links as L
from chainer import optimizers, serializers


def floats(draw, *shape):
    return np.array(draw.normals(*shape), "f")


def labels(draw, count, low, high):
    return np.array([draw.integer(low, high) for _ in range(count)], "i")


def gradients(link):
    return kit.sketch([p.grad for _, p in sorted(link.namedparams(), key=lambda pair: pair[0])])


class Convolutional(chainer.Chain):
    def __init__(self, width):
        conv, norm = L.Convolution2D(1, 3, 3, pad=1, nobias=True), L.BatchNormalization(3)
        super(Convolutional, self).__init__(conv=conv, norm=norm, out=L.Linear(3 * (width // 4) ** 2, 10))

    def __call__(self, x):
        return self.out(F.average_pooling_2d(F.tanh(self.norm(self.conv(x))), 4))


@kit.feature("networks")
def convolutions(draw):
    net, x = Convolutional(8), chainer.Variable(floats(draw, 5, 1, 8, 8))
    net.zerograds()
    loss = F.softmax_cross_entropy(net(F.dropout(x, 0.2)), labels(draw, 5, 0, 9))
    loss.backward()
    larger = F.softmax(L.Deconvolution2D(1, 2, 3, stride=2)(F.max_pooling_2d(x, 2)))
    return loss.data, gradients(net), kit.sketch(x.grad), kit.sketch(larger.data[:1])


@kit.feature("networks")
def sequences(draw):
    net = chainer.ChainList(L.EmbedID(9, 4), L.LSTM(4, 5), L.StatefulGRU(5, 6), L.Linear(6, 8), L.CRF1d(4))
    net[4].cost.data[...] = floats(draw, 4, 4)
    net.zerograds()
    steps = [F.split_axis(net[3](net[2](net[1](net[0](labels(draw, 3, 0, 8))))), 2, 1) for _ in range(6)]
    tags = [chainer.Variable(labels(draw, 3, 0, 3)) for _ in steps]
    crf = net[4]([left for left, _ in steps], tags)
    spelling = chainer.Variable(labels(draw, 6, 1, 3).reshape(3, 2))
    ctc = F.connectionist_temporal_classification([right for _, right in steps], spelling, 0)
    (crf + ctc).backward()
    return crf.data, ctc.data, gradients(net)


def descend(link, optimizer, x, y):
    for _ in range(4):
        optimizer.update(lambda: F.mean_squared_error(F.tanh(link(x)), y))
    return kit.sketch(link.W.data)


@kit.feature("training")
def steps_of_optimizers(draw):
    found = {}
    for name in ("SGD", "NesterovAG", "AdaGrad", "AdaDelta", "RMSprop", "RMSpropGraves", "Adam", "SMORMS3"):
        link, optimizer = L.Linear(3, 2), getattr(optimizers, name)()
        optimizer.setup(link)
        optimizer.add_hook(chainer.optimizer.WeightDecay(0.01))
        # Targets out of the network's reach keep every gradient away from zero.
        found[name] = descend(link, optimizer, 0.2 + np.array(draw.uniforms(6, 3), "f") / 2, np.full((6, 2), 2, "f"))
    return found


@kit.feature("models")
def resumed_from_files(draw):
    found = []
    for kind in ("npz", "hdf5"):
        x, y = floats(draw, 6, 3), floats(draw, 6, 2)
        pairs = [(L.Linear(3, 2), optimizers.MomentumSGD(0.1)) for _ in range(2)]
        for link, optimizer in pairs:
            optimizer.setup(link)
        descend(pairs[0][0], pairs[0][1], x, y)
        for old, new in zip(*pairs):
            getattr(serializers, "save_" + kind)("state", old)
            getattr(serializers, "load_" + kind)("state", new)
        found.append([descend(pairs[1][0], pairs[1][1], x, y), int(pairs[1][1].t)])
    return found


def varint(number):
    return struct.pack("B", number) if number < 128 else struct.pack("B", number % 128 + 128) + varint(number // 128)


def message(*fields):
    """The wire format of Protocol Buffers, for pairs of a field's number and an integer or bytes."""
    return b"".join(
        varint(8 * key) + varint(value) if isinstance(value, int) else varint(8 * key + 2) + varint(len(value)) + value
        for key, value in fields
    )


def blob(array):
    return 7, message((7, message(*[(1, int(size)) for size in array.shape])), (5, array.astype("<f4").tobytes()))


@kit.feature("models")
def caffe_model(draw):
    from chainer.links.caffe import CaffeFunction

    conv, dense = L.Convolution2D(2, 3, 3), L.Linear(12, 4)
    layers = [
        (b"Convolution", blob(conv.W.data), blob(floats(draw, 3)), (106, message((1, 3), (4, 3)))),
        (b"ReLU",),
        (b"Pooling", (121, message((1, 0), (2, 2), (3, 2)))),
        (b"InnerProduct", blob(dense.W.data), blob(floats(draw, 4)), (117, message((1, 4)))),
        (b"Softmax",),
    ]
    names = [b"data"] + [layer[0] for layer in layers]
    net = [message((1, row[0]), (2, row[0]), (3, below), (4, row[0]), *row[1:]) for below, row in zip(names, layers)]
    model = CaffeFunction(kit.write("net.caffemodel", message(*[(100, layer) for layer in net])))
    pooled, classes = model({"data": chainer.Variable(floats(draw, 2, 2, 6, 6))}, ["Pooling", "Softmax"], train=False)
    return kit.sketch(pooled.data), classes.data


def summary(arrays):
    """Two sums over all the arrays, and the sizes of their numbers in bytes."""
    flat = np.concatenate([np.ravel(array).astype("d") for array in arrays])
    flat = flat * (1.5 + np.sin(np.arange(flat.size)))
    sums = [float("%.6g" % flat[side].sum()) for side in (~(flat < 0), flat < 0)]
    return sums + ["".join(sorted(set(str(np.asarray(array).itemsize) for array in arrays)))]


def through(draw, function, *shapes):
    """Runs a function or link forwards and backwards. Inputs are all different, and stay away from the kinks."""
    inputs = []
    for shape in shapes:
        size = int(np.prod(shape))
        grid = (np.array(draw.shuffled(range(size))) - size // 2 + draw.uniform(0.2, 0.4)) * 2.0 / size
        inputs.append(chainer.Variable(np.array(grid, "f").reshape(shape)))
    outputs = function(*inputs)
    outputs = list(outputs) if isinstance(outputs, (list, tuple)) else [outputs]
    sum(F.sum(y * np.array(draw.uniforms(*y.shape), y.dtype)) for y in outputs).backward()
    return summary([y.data for y in outputs] + [x.grad for x in inputs if x.grad is not None])


def each(draw, shapes, *functions):
    return [through(draw, function, *shapes) for function in functions]


def linked(draw, link, shapes, call=None):
    link.cleargrads()
    found = through(draw, (lambda *xs: call(link, *xs)) if call else link, *shapes)
    return found + summary([p.grad for _, p in sorted(link.namedparams(), key=lambda p: p[0]) if p.grad is not None])


def together(*functions):
    return lambda *xs: [function(*xs) for function in functions]


ROWS, IMAGES, VOLUMES = (3, 4), (2, 2, 4, 4), (1, 2, 3, 4, 4)


@kit.feature("functions")
def operators(draw):
    return each(
        draw,
        [ROWS, ROWS],
        lambda x, y: [x + y, 2 - x, x * y, x / (y + 3), 2 / (x + 3), x / 2, abs(-x)],
        lambda x, y: [(x + 2) ** y, x**2, 2**x, (x + 2) ** 0.5],
    )


@kit.feature("functions")
def scalar_operators(draw):
    return each(draw, [ROWS], lambda x: [F.sum(x * x) / 3, 2 ** F.max(x), F.sum(x * x) ** 0.5, 1 - F.average(x)])


@kit.feature("functions")
def activations(draw):
    return each(
        draw,
        [ROWS],
        together(F.relu, F.leaky_relu, F.elu, F.crelu, F.sigmoid, F.tanh, F.hard_sigmoid),
        together(F.softplus, F.softmax, F.log_softmax),
        lambda x: [F.clipped_relu(x, 0.5), F.maxout(x, 2)],
    )


@kit.feature("functions")
def cells(draw):
    return through(draw, F.lstm, (3, 2), (2, 8)), through(draw, F.slstm, (2, 2), (2, 2), (2, 8), (2, 8))


@kit.feature("functions")
def indexing(draw):
    return each(
        draw,
        [(3, 4, 2)],
        lambda x: [x[1], x[:, 1:3], x[..., None, 0], x[1, 2, 0]],
        lambda x: [x[[0, 2, 0]], x[:, np.array([1, 1])], x[x.data > 0], x[[0, 1], [2, 3]]],
    )


@kit.feature("functions")
def splits(draw):
    return each(draw, [ROWS], lambda x: F.split_axis(x, [1, 3], 1) + F.split_axis(x, np.array([2]), 0), F.separate)


@kit.feature("functions")
def joins(draw):
    return each(
        draw,
        [ROWS, ROWS],
        lambda *xs: [g(xs) for g in (F.concat, F.stack, F.hstack, F.vstack, F.dstack)],
        lambda x, y: [F.where(x.data > 0, x, y), F.pad_sequence([x, y[:1]], padding=-1)],
        lambda x, y: F.transpose_sequence([x, y[:2]]),
    )


@kit.feature("functions")
def shapes(draw):
    return each(
        draw,
        [(2, 1, 3)],
        together(F.transpose, F.flatten, F.squeeze, F.fliplr, F.flipud),
        lambda x: [F.rollaxis(x, 2), F.swapaxes(x, 0, 2), F.expand_dims(x, 1), F.reshape(x, (3, -1))],
        lambda x: [F.tile(x, (2, 1)), F.broadcast_to(x, (2, 2, 2, 3)), F.pad(x, 1, "constant")],
    )


@kit.feature("functions")
def selections(draw):
    t = labels(draw, 3, 0, 3)
    return each(
        draw,
        [ROWS],
        lambda x: [F.select_item(x, t), F.permutate(x, np.array([2, 0, 1], "i"))],
        lambda x: F.broadcast(x, x[:1]),
    )


@kit.feature("functions")
def images(draw):
    return each(
        draw,
        [IMAGES],
        lambda x: F.depth2space(F.space2depth(x, 2) * 2, 2),
        lambda x: F.resize_images(x, (5, 3)),
        lambda x: F.im2col(x, 2, stride=2, pad=1),
    )


@kit.feature("functions")
def spatial_transformer(draw):
    grid = chainer.Variable(np.array(draw.uniforms(2, 2, 3, 3), "f") / 2 - 0.25)
    return through(draw, lambda x: F.spatial_transformer_sampler(x, grid), IMAGES), through(
        draw, lambda t: F.spatial_transformer_grid(t, (3, 2)), (2, 2, 3)
    )


@kit.feature("functions")
def elementary(draw):
    return each(
        draw,
        [ROWS],
        together(F.sin, F.cos, F.tan, F.arctan, F.sinh, F.cosh, F.exp, F.expm1, F.square),
        lambda x: [g(x / 4 + 0.5) for g in (F.log, F.log2, F.log10, F.log1p, F.sqrt, F.rsqrt, F.arcsin, F.arccos)],
        lambda x: [F.clip(x, -0.5, 0.5), F.floor(x), F.ceil(x)],
    )


@kit.feature("functions")
def reductions(draw):
    return each(
        draw,
        [(2, 3, 2)],
        together(F.sum, F.max, F.min, F.logsumexp, F.average, F.batch_l2_norm_squared),
        lambda x: [F.sum(x, (0, 2)), F.max(x, 1, True), F.logsumexp(x, -1), F.average(x, 1)],
    )


@kit.feature("functions")
def matrices(draw):
    eye = np.array([4 * np.eye(3)] * 2, "f")
    return each(
        draw,
        [(2, 3, 3)],
        lambda x: [F.matmul(x[0], x[1], transb=True), F.batch_matmul(x, x, transa=True)],
        lambda x: [F.batch_inv(x + eye), F.inv((x + eye)[0]), F.batch_det(x + eye), F.det((x + eye)[1])],
    )


@kit.feature("functions")
def pooling(draw):
    return each(
        draw,
        [IMAGES],
        lambda x: [F.max_pooling_2d(x, 3, 2), F.average_pooling_2d(x, (2, 3), 1, 1)],
        lambda x: F.unpooling_2d(x, 2),
        lambda x: F.spatial_pyramid_pooling_2d(x, 2, F.MaxPooling2D),
    )


@kit.feature("functions")
def regions(draw):
    boxes = np.array([[0, 0, 0, 6, 6], [1, 2, 0, 6, 4]], "f")
    return through(draw, lambda x: F.roi_pooling_2d(x, boxes, 2, 2, 0.5), IMAGES)


@kit.feature("functions")
def pooling_volumes(draw):
    return each(
        draw,
        [VOLUMES],
        lambda x: F.max_pooling_nd(x, 2),
        lambda x: F.average_pooling_nd(x, 2, 1),
        lambda x: F.unpooling_nd(x, 2),
    )


@kit.feature("functions")
def normalising_and_noise(draw):
    return (
        through(draw, F.local_response_normalization, IMAGES),
        through(draw, F.normalize, ROWS),
        each(draw, [ROWS, ROWS], F.gaussian, F.zoneout),
    )


@kit.feature("functions")
def regression_losses(draw):
    return each(
        draw,
        [ROWS, ROWS],
        together(F.mean_squared_error, F.mean_absolute_error, F.cross_covariance),
        together(F.gaussian_kl_divergence, F.bernoulli_nll),
        lambda x, y: [F.huber_loss(x, y, 1), F.gaussian_nll(x, y, x * y), F.decov(x)],
    )


@kit.feature("functions")
def class_losses(draw):
    t, bits = labels(draw, 3, 0, 3), labels(draw, 12, -1, 1).reshape(3, 4)
    gaps = np.array([t[0], -1, t[2]], "i")
    return each(
        draw,
        [ROWS],
        lambda x: F.hinge(x * 0.5, t),
        lambda x: F.hinge(x, t, "L2"),
        lambda x: F.softmax_cross_entropy(x, gaps, class_weight=np.array([1, 2, 3, 4], "f")),
        lambda x: F.softmax_cross_entropy(x, gaps, reduce="no"),
        lambda x: F.sigmoid_cross_entropy(x, bits),
    )


@kit.feature("functions")
def metric_losses(draw):
    return each(
        draw,
        [ROWS] * 3,
        lambda x, y, z: F.contrastive(x, y, np.array([0, 1, 0], "i"), 3),
        lambda x, y, z: F.triplet(x, y, z, 20),
    )


@kit.feature("functions")
def evaluation(draw):
    x, t = floats(draw, 9, 3), np.array(draw.shuffled([0, 1, 2] * 3), "i")
    found = F.accuracy(x, t), F.accuracy(x, t, ignore_label=1), F.binary_accuracy(x[:, 0], t % 2), F.recall(x, t)[0]
    found += (F.r2_score(x, floats(draw, 9, 3)),)
    return [summary([v.data]) for v in found], F.argmax(x, 1).data


@kit.feature("links")
def planar_convolutions(draw):
    links = L.Convolution2D(None, 2, (3, 2), 2, 1), L.DilatedConvolution2D(2, 2, 2, dilate=2)
    links += L.DepthwiseConvolution2D(2, 2, 3), L.MLPConvolution2D(2, (3, 2), 3, activation=F.tanh)
    return [linked(draw, link, [IMAGES]) for link in links]


@kit.feature("links")
def volume_convolutions(draw):
    return [linked(draw, kind(3, 2, 2, 2, stride=2, pad=1), [VOLUMES]) for kind in (L.ConvolutionND, L.DeconvolutionND)]


@kit.feature("links")
def stateful_links(draw):
    kinds = L.LSTM, L.StatefulPeepholeLSTM, L.StatefulZoneoutLSTM
    return [linked(draw, kind(4, 3), [ROWS, ROWS], lambda link, x, y: [link(x), link(y)]) for kind in kinds]


@kit.feature("links")
def n_step_links(draw):
    def unroll(link, *xs):
        return (link(None, None, xs) if isinstance(link, L.NStepLSTM) else link(None, xs))[-1]

    kinds = L.NStepLSTM, L.NStepBiGRU, L.NStepRNNTanh
    return [linked(draw, kind(2, 4, 2, 0.0), [(2, 4), ROWS], unroll) for kind in kinds]


@kit.feature("links")
def connections(draw):
    links = L.Highway(4, activate=F.tanh), L.Scale(1, (4,), True), L.SimplifiedDropconnect(4, 2)
    return [linked(draw, link, [ROWS]) for link in links], linked(draw, L.Bilinear(4, 4, 2), [ROWS, ROWS])


@kit.feature("links")
def learnt_activations(draw):
    return [linked(draw, link, [ROWS]) for link in (L.PReLU(), L.PReLU((4,)), L.Maxout(4, 2, 2))]


@kit.feature("links")
def normalisations(draw):
    norm = L.BatchNormalization(2)
    found = linked(draw, norm, [IMAGES], lambda link, x: [link(x), link(x * 2, finetune=True), link(x, test=True)])
    return found, summary([norm.avg_mean, norm.avg_var]), linked(draw, L.LayerNormalization(), [ROWS])


@kit.feature("links")
def large_vocabularies(draw):
    counts, t = [3, 17, 8, 40, 1], chainer.Variable(labels(draw, 3, 0, 4))
    tree = L.BinaryHierarchicalSoftmax.create_huffman_tree(dict(enumerate(counts)))
    links = L.BinaryHierarchicalSoftmax(4, tree), L.NegativeSampling(4, counts, 2), L.BlackOut(4, counts, 2)
    for link in links:
        link.W.data[...] = floats(draw, *link.W.shape)
    return [linked(draw, link, [ROWS], lambda link, x: link(x, t)) for link in links]


@kit.feature("links")
def best_tags(draw):
    crf = L.CRF1d(3)
    crf.cost.data[...] = floats(draw, 3, 3)
    score, path = crf.argmax([chainer.Variable(floats(draw, size, 3)) for size in (3, 3, 2)])
    return score.data, list(path)


@kit.feature("training")
def initial_weights(draw):
    names = "Normal", "GlorotNormal", "HeNormal", "Uniform", "LeCunUniform", "GlorotUniform", "HeUniform", "One"
    return summary([L.Linear(4, 3, initialW=getattr(chainer.initializers, name)()).W.data for name in names])


@kit.feature("training")
def hooks(draw):
    found, module = [], chainer.optimizer
    for hook in (
        module.GradientClipping(0.1),
        module.Lasso(0.1),
        module.GradientNoise(0.1),
        module.GradientHardClipping(-0.1, 0.1),
    ):
        link, optimizer = L.Linear(3, 2), optimizers.SGD(0.1)
        optimizer.setup(link)
        optimizer.add_hook(hook)
        found.append(descend(link, optimizer, floats(draw, 4, 3), floats(draw, 4, 2)))
    return found


@kit.feature("training")
def dictionary_datasets(draw):
    data = chainer.datasets.DictDataset(x=labels(draw, 5, 0, 9), y=labels(draw, 5, 0, 9))
    return len(data), data[2], data[1:3], chainer.dataset.concat_examples([data[0], data[4]])


@kit.feature("training")
def split_datasets(draw):
    module = chainer.datasets
    data = module.TransformDataset(labels(draw, 7, 0, 40), lambda number: 2 * int(number))
    parts = list(module.split_dataset_random(data, 3, draw.seed())) + list(
        module.get_cross_validation_datasets(data, 3)[1]
    )
    return [part[:] for part in parts], chainer.dataset.concat_examples(
        [labels(draw, n, 1, 9) for n in (1, 3)], padding=0
    )


@kit.feature("training")
def batches(draw):
    batches = chainer.iterators.SerialIterator(labels(draw, 5, 0, 99), 3)
    return [(next(batches), batches.epoch, bool(batches.is_new_epoch)) for _ in range(4)]


def trainer(data, epochs):
    from chainer.training import extensions

    model, optimizer = L.Classifier(L.Linear(3, 3)), optimizers.MomentumSGD(0.1)
    optimizer.setup(model)
    updater = chainer.training.StandardUpdater(chainer.iterators.SerialIterator(data, 4, shuffle=False), optimizer)
    run, log = chainer.training.Trainer(updater, (epochs, "epoch")), extensions.LogReport()
    run.extend(extensions.Evaluator(chainer.iterators.SerialIterator(data, 5, repeat=False, shuffle=False), model))
    run.extend(extensions.ExponentialShift("lr", 0.7), trigger=(1, "epoch"))
    run.extend(extensions.LinearShift("momentum", (0.9, 0.5), (1, 5)))
    run.extend(log)
    run.extend(extensions.snapshot(filename="state"), trigger=(2, "epoch"))
    return run, log


@kit.feature("training")
def resumed_training(draw):
    data = chainer.datasets.TupleDataset(floats(draw, 8, 3), labels(draw, 8, 0, 2))
    trainer(data, 2)[0].run()
    run, log = trainer(data, 4)
    serializers.load_npz("result/state", run)
    run.run()
    return [[row["iteration"], row["main/loss"], row["validation/main/loss"]] for row in log.log]


@kit.feature("models")
def copies(draw):
    link, x = L.Linear(3, 2), floats(draw, 2, 3)
    return [
        summary([other(x).data]) for other in (link.copy(), copy.deepcopy(link), pickle.loads(pickle.dumps(link, 2)))
    ]
