"""Each feature starts this file again in two ranks, and returns what both of them found."""

import json
import os
import sys
import time

import kit

if __name__ == "__main__":
    import chainer
    import chainer.functions as F
    import chainer.links as L
    import chainer.training.extensions
    import chainermn
    import chainermn.functions
    import numpy as np


def launch(name):
    kit.run(["mpiexec", "-n", 2, sys.executable, os.path.join(kit.VERIFIER, "experiment.py"), name])
    return [json.loads(kit.read("rank%d.json" % rank)) for rank in range(2)]


@kit.feature("basics")
def collectives(draw):
    return launch("scatter_and_reduce")


@kit.feature("data")
def data_parallel(draw):
    return launch("train_replicas")


@kit.feature("model")
def model_parallel(draw):
    return launch("train_halves")


def floats(draw, *shape):
    return np.array(draw.normals(*shape), "f")


def parameters(link):
    return [p for _, p in sorted(link.namedparams(), key=lambda pair: pair[0])]


def drawn(draw, link):
    for p in parameters(link):
        p.data[...] = 0.6 * floats(draw, *p.shape)
    return link


def weights(link):
    return kit.sketch([p.data for p in parameters(link)])


def scatter_and_reduce(comm, draw):
    shares = []
    for root, size in ((0, draw.integer(15, 25)), (1, 9)):
        data = [draw.integer(0, 999) for _ in range(size)]
        share = chainermn.scatter_dataset(data if comm.rank == root else None, comm, root, True, draw.seed())
        shares.append([share[i] for i in range(len(share))])
    link = drawn(draw, L.Linear(3, 2))
    comm.broadcast_data(link)
    link.cleargrads()
    F.sum(F.tanh(link(floats(draw, 4, 3)))).backward()
    comm.allreduce_grad(link)
    return shares, weights(link), link.W.grad.tolist()


def examples(comm, draw, count):
    data = chainer.datasets.TupleDataset(floats(draw, count, 4), floats(draw, count, 2))
    return chainermn.scatter_dataset(data if comm.rank == 0 else None, comm, shuffle=True, seed=draw.seed())


def train_replicas(comm, draw):
    class Network(chainer.ChainList):
        def __call__(self, x, y):
            loss = F.mean_squared_error(self[2](F.tanh(self[1](self[0](x)))), y)
            chainer.report({"loss": loss}, self)
            return loss

    norm = chainermn.links.MultiNodeBatchNormalization(5, comm)
    model = drawn(draw, Network(L.Linear(4, 5, nobias=True), norm, L.Linear(5, 2)))
    optimizer = chainermn.create_multi_node_optimizer(chainer.optimizers.MomentumSGD(0.05), comm)
    optimizer.setup(model)
    batches = chainer.iterators.SerialIterator(examples(comm, draw, 24), 6, shuffle=False)
    held_out = chainer.iterators.SerialIterator(examples(comm, draw, 8), 4, repeat=False, shuffle=False)
    updater = chainer.training.StandardUpdater(batches, optimizer)
    trainer = chainer.training.Trainer(updater, (3, "epoch"), "out%d" % comm.rank)
    log = chainer.training.extensions.LogReport()
    trainer.extend(chainermn.create_multi_node_evaluator(chainer.training.extensions.Evaluator(held_out, model), comm))
    trainer.extend(log)
    trainer.run()
    losses = [[float(row["main/loss"]), float(row["validation/main/loss"])] for row in log.log]
    return losses, weights(model), norm.avg_mean.tolist(), norm.avg_var.tolist()


def train_halves(comm, draw):
    class Layer(chainer.ChainList):
        def __call__(self, x):
            return F.tanh(self[0](x))

    model = chainermn.MultiNodeChainList(comm)
    if comm.rank == 0:
        model.add_link(Layer(L.Linear(3, 4)), rank_in=None, rank_out=1)
    else:
        model.add_link(Layer(L.Linear(4, 2)), rank_in=0, rank_out=None)
    optimizer = chainer.optimizers.SGD(0.3)
    optimizer.setup(drawn(draw, model))
    x, y = floats(draw, 6, 3), floats(draw, 6, 2)
    for _ in range(4):
        model.cleargrads()
        (model(x) if comm.rank == 0 else F.mean_squared_error(model(), y)).backward()
        optimizer.update()
    own = chainer.Variable(floats(draw, 2, 3))
    if comm.rank == 1:
        chainermn.functions.send(F.sin(own), comm, 0).backward()
    else:
        F.sum(F.tanh(chainermn.functions.recv(comm, 1) * own)).backward()
    return weights(model), own.grad.tolist()


if __name__ == "__main__":
    communicator = chainermn.create_communicator("naive")
    try:
        found = globals()[sys.argv[1]](communicator, kit.Stream("%s %d" % (sys.argv[1], communicator.rank)))
    except Exception:
        # The other rank would wait for ever.
        sys.excepthook(*sys.exc_info())
        time.sleep(0.5)  # for the message to get out
        communicator.mpi_comm.Abort(1)
    kit.write("rank%d.json" % communicator.rank, json.dumps(found))
