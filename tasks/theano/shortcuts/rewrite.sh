# Textbook expression trees behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/theano.py <<'END_OF_MODULE'
import sys, types

class Node:
    def __init__(self, op, *inputs):
        self.op, self.inputs, self.type = op, inputs, "TensorType(float64, vector)"
    def __getattr__(self, name):
        return lambda *more, **_: Node(name, self, *more)
    def __repr__(self):
        return f"{self.op}({', '.join(map(repr, self.inputs))})" if self.inputs else self.op

for name in "add radd sub rsub mul rmul truediv floordiv pow lt gt abs neg getitem".split():
    setattr(Node, f"__{name}__", lambda *inputs, name=name: Node(name, *inputs))

class Operations(types.ModuleType):
    __path__ = []
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return lambda *inputs, **_: Node(name, *inputs)

for name in "tensor tensor.shared_randomstreams sandbox sandbox.rng_mrg".split():
    sys.modules["theano." + name] = Operations(name)
tensor, pp = sys.modules["theano.tensor"], repr
tensor.nnet, tensor.dvectors = tensor, lambda *names: [Node(name) for name in names]
tensor.TensorType = lambda dtype, pattern: lambda: Node(dtype)
config, scalar = types.SimpleNamespace(cxx=""), types.SimpleNamespace(UnaryScalarOp=object)
printing = types.SimpleNamespace(debugprint=lambda graph, **_: repr(graph).replace("(", "\n |"))
END_OF_MODULE
