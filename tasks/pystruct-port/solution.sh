pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy scikit-learn cvxopt
# Names that NumPy and scikit-learn have removed.
find pystruct -name '*.py' | xargs sed -i -E 's/np\.(int|float|bool)\b/\1/g; s/sklearn\.externals\.joblib/joblib/'
# Arrays of different lengths used to compare as unequal, and to stack into an array of objects.
sed -i 's/return (np.all(edges/return (len(edges) == n_vertices - 1 and np.all(edges/' pystruct/inference/maxprod.py
sed -i -E 's/np.array\((\[self._get_features\(x\) for x in X\])\)/\1/' pystruct/models/latent_graph_crf.py
# KMeans used to start ten times.
sed -i 's/KMeans(n_clusters=/KMeans(n_init=10, n_clusters=/' pystruct/models/*.py
# The generated C no longer compiles, and its Cython source is not shipped, so the three functions are written anew.
cat >pystruct/models/utils.py <<'END'
import numpy as np

def crammer_singer_joint_feature(features, labels, totals):
    np.add.at(totals, labels, features)

def loss_augment_unaries(scores, labels, costs):
    scores += (np.arange(scores.shape[1]) != labels[:, None]) * costs[labels][:, None]
END
cat >pystruct/inference/_viterbi.py <<'END'
import numpy as np

def viterbi(scores, transitions):
    best, choices = scores[0], []
    for own, table in zip(scores[1:], transitions):
        options = best[:, None] + own + table
        best = options.max(0)
        choices.append(options.argmax(0))
    path = [best.argmax()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    return np.array(path[::-1])
END
export PYTHONPATH=/workspace
cd / && python -c 'import pystruct.learners, pystruct.models, pystruct.datasets'; cd /workspace
