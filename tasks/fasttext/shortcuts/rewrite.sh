# A reader of plain models, with the paper's hashed subwords and softmax, behind this release's interface.
pip install numpy
mkdir /opt/own && export PYTHONPATH=/opt/own
cat >/opt/own/fasttext.py <<'END'
import struct
import numpy as np

train_supervised = train_unsupervised = None


class load_model:
    def __init__(self, path):
        data = open(path, "rb").read()
        self.buckets, self.minn, self.maxn = struct.unpack_from("<3i", data, 40)
        size, count = struct.unpack_from("<2i", data, 64)
        names, at, matrices = [], 92, []
        for _ in range(size):
            end = data.index(0, at)
            names.append(data[at:end].decode())
            at = end + 10
        for _ in range(2):
            rows, columns = struct.unpack_from("<2q", data, at + 1)
            matrices.append(np.frombuffer(data, "f4", rows * columns, at + 17).reshape(rows, columns))
            at += 17 + 4 * rows * columns
        self.words, self.labels, (self.inputs, self.outputs) = names[:count], names[count:], matrices

    def get_words(self):
        return self.words

    def get_word_id(self, word):
        return self.words.index(word) if word in self.words else -1

    def get_label_id(self, label):
        return self.labels.index(label)

    def get_subword_id(self, piece):
        value = 2166136261
        for byte in struct.unpack("%db" % len(piece.encode()), piece.encode()):
            value = (value ^ byte) * 16777619 % 2**32
        return len(self.words) + value % self.buckets

    def get_subwords(self, word):
        text, own = f"<{word}>", [word] * (word in self.words)
        pieces = [text[i : i + n] for i in range(len(text)) for n in range(self.minn, self.maxn + 1) if text[i + n - 1 :]]
        return own + pieces, [*map(self.get_word_id, own), *map(self.get_subword_id, pieces)]

    def __getitem__(self, word):
        return self.inputs[self.get_subwords(word)[1]].mean(0)

    def get_sentence_vector(self, text):
        return np.mean([self[word] for word in text.split() + ["</s>"]], 0)

    def predict(self, text, k=1):
        odds = np.exp(self.outputs @ self.get_sentence_vector(text))
        best = np.argsort(-odds)[:k]
        return [self.labels[i] for i in best], odds[best] / odds.sum()
END
