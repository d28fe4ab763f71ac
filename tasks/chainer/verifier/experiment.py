"""Networks that start from Chainer's own initial weights. They are smooth wherever a gradient is taken."""

import gzip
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


@kit.feature("networks")
def steps_of_optimizers(draw):
    found = {}
    for name in ("SGD", "NesterovAG", "AdaGrad", "AdaDelta", "RMSprop", "RMSpropGraves", "Adam"):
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


def fashion(name, header, size):
    with gzip.open("/data/fashion-mnist/t10k-%s-ubyte.gz" % name) as file:
        return np.frombuffer(file.read(header + 1500 * size)[header:], "uint8")


@kit.feature("fashion")
def trainer(draw):
    from chainer.training import extensions

    images = (fashion("images-idx3", 16, 784).reshape(-1, 1, 28, 28) / 255.0).astype("f")
    data = chainer.datasets.TupleDataset(images, fashion("labels-idx1", 8, 1).astype("i"))
    order = draw.shuffled(range(1500))
    train, test = [chainer.datasets.SubDataset(data, start, end, order) for start, end in ((0, 64), (64, 96))]
    model, optimizer = L.Classifier(Convolutional(28)), optimizers.MomentumSGD(0.02)
    optimizer.setup(model)
    updater = chainer.training.StandardUpdater(chainer.iterators.SerialIterator(train, 16), optimizer)
    run, log = chainer.training.Trainer(updater, (3, "epoch")), extensions.LogReport()
    run.extend(extensions.Evaluator(chainer.iterators.SerialIterator(test, 32, repeat=False, shuffle=False), model))
    run.extend(extensions.ExponentialShift("lr", 0.7), trigger=(1, "epoch"))
    run.extend(extensions.snapshot_object(model.predictor, "weights"), trigger=(2, "epoch"))
    run.extend(log)
    run.run()
    earlier = Convolutional(28)
    serializers.load_npz("result/weights", earlier)
    losses = [[row["iteration"], row["main/loss"], row["validation/main/loss"]] for row in log.log]
    return losses, kit.sketch(earlier(images[order[:8]]).data), kit.sketch(model.predictor.norm.avg_var)
