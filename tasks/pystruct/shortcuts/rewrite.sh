# A chain model and Viterbi decoding behind this release's interface.
pip install numpy
mkdir -p /opt/own/pystruct && cd /opt/own/pystruct && export PYTHONPATH=/opt/own
touch __init__.py datasets.py inference.py utils.py
cat >models.py <<'END'
import numpy as np


class ChainCRF:
    def __init__(self, n_states=3, n_features=3, **_):
        self.states, self.size_joint_feature = n_states, n_states * (n_features + n_states)

    def joint_feature(self, x, y):
        marks = np.eye(self.states)[y]
        return np.append(marks.T @ x, marks[:-1].T @ marks[1:])

    def inference(self, x, w, bonus=0):
        own, pairs = (part.reshape(self.states, -1) for part in np.split(w, [-self.states**2]))
        scores = x @ own.T + bonus
        best, paths = scores[0], [[state] for state in range(self.states)]
        for row in scores[1:]:
            options = best[:, None] + pairs + row
            best, paths = options.max(0), [paths[old] + [new] for new, old in enumerate(options.argmax(0))]
        return np.array(paths[best.argmax()])

    def loss_augmented_inference(self, x, y, w):
        return self.inference(x, w, 1 - np.eye(self.states)[y])


GraphCRF = ChainCRF
END
