# Today's Python and libraries. The release ships no Cython source for its extensions, so that is written anew.
pip install numpy scipy scikit-learn cvxopt cython setuptools
find pystruct -name '*.py' | xargs sed -i -E 's/np\.(int|float|bool)\b/\1/g; s/sklearn\.externals\.joblib/joblib/'
sed -i 's/return (np.all(edges/return (len(edges) == n_vertices - 1 and np.all(edges/' pystruct/inference/maxprod.py
rm pystruct/inference/_viterbi.c
cat >pystruct/models/utils.pyx <<'END'
import numpy as np

def crammer_singer_joint_feature(features, labels, totals):
    np.add.at(totals, labels, features)

def loss_augment_unaries(scores, labels, costs):
    scores += (np.arange(scores.shape[1]) != labels[:, None]) * costs[labels][:, None]
END
cat >pystruct/inference/_viterbi.pyx <<'END'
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
CFLAGS='-O0 -g0' cythonize -q -i pystruct/models/utils.pyx pystruct/inference/_viterbi.pyx
export PYTHONPATH=/workspace
