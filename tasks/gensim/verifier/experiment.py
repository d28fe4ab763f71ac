"""Small corpora with three themes. Nothing returned depends on the signs of singular vectors or on a dict's order."""

import zlib

import kit
import numpy as np
from gensim import corpora, matutils, models, similarities


def corpus(draw):
    words = [draw.text(5) + letter for letter in "abcdefghijklmnopqr"]
    themes = [words[:8], words[5:13], words[10:]]
    texts = [[draw.choice(themes[row % 3]) for _ in range(draw.integer(8, 16))] for row in range(12)]
    dictionary = corpora.Dictionary(texts)
    return dictionary, [dictionary.doc2bow(text) for text in texts]


def dense(documents, size):
    return kit.sketch([matutils.sparse2full(document, size) for document in documents])


@kit.feature("vectors")
def weighted_documents(draw):
    dictionary, bags = corpus(draw)
    corpora.MmCorpus.serialize("corpus.mm", bags)
    stored = corpora.MmCorpus("corpus.mm")
    weighted = [dense(model(stored)[stored], len(dictionary)) for model in (models.TfidfModel, models.LogEntropyModel)]
    return kit.digest(bags), stored[4], weighted


@kit.feature("vectors")
def similar_documents(draw):
    dictionary, bags = corpus(draw)
    weighted = list(models.TfidfModel(bags)[bags])
    kinds = similarities.MatrixSimilarity, similarities.SparseMatrixSimilarity
    return [kind(weighted, num_features=len(dictionary))[weighted[2]] for kind in kinds]


@kit.feature("topics")
def latent_semantics(draw):
    dictionary, bags = corpus(draw)
    weighted = list(models.TfidfModel(bags)[bags])
    lsi = models.LsiModel(weighted, id2word=dictionary, num_topics=3)
    return lsi.projection.s, similarities.MatrixSimilarity(lsi[weighted], num_features=3)[lsi[weighted[0]]]


@kit.feature("topics")
def dirichlet_allocation(draw):
    dictionary, bags = corpus(draw)
    lda = models.LdaModel(bags[:8], id2word=dictionary, num_topics=3, chunksize=4, iterations=10, eval_every=None)
    lda.update(bags[8:])
    lda.save("lda")
    lda = models.LdaModel.load("lda")
    return kit.sketch(lda.state.get_lambda()), kit.sketch(lda.inference(bags)[0]), lda.log_perplexity(bags)


def embedded(draw, **options):
    """With these counts, the Huffman tree has no ties."""
    words = [draw.text(4) + letter for letter in "abcde"]
    text = draw.shuffled(word for word, count in zip(words, (5, 7, 16, 33, 70)) for _ in range(count))
    sentences = [text[start : start + 12] for start in range(0, len(text), 12)]
    options["hashfxn"] = lambda key: zlib.crc32(key.encode()) % 2**31
    model = models.Word2Vec(size=8, window=3, alpha=0.05, **options)
    model.build_vocab(sentences)
    np.random.seed(draw.seed())
    model.train(sentences)
    nearest = sorted(model.most_similar(words[0], topn=4))
    return models.word2vec.FAST_VERSION >= 0, kit.sketch([model[word] for word in words]), nearest


@kit.feature("words")
def skip_gram(draw):
    return embedded(draw, sg=1)


@kit.feature("words")
def bag_of_words(draw):
    return embedded(draw, sg=0)
