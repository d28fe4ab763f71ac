"""Small corpora with three themes. Nothing returned depends on the signs of singular vectors or on a dict's order."""

import struct
import zlib

import kit
import numpy as np
from gensim import corpora, matutils, models, similarities, utils


def texts(draw):
    words = [draw.text(5) + letter for letter in "abcdefghijklmnopqr"]
    themes = [words[:8], words[5:13], words[10:]]
    return [[draw.choice(themes[row % 3]) for _ in range(draw.integer(8, 16))] for row in range(12)]


def corpus(draw, weighted=False):
    documents = texts(draw)
    dictionary = corpora.Dictionary(documents)
    bags = [dictionary.doc2bow(text) for text in documents]
    if weighted:
        bags = [[(term, count * draw.uniform(0.7, 1.3)) for term, count in bag] for bag in bags]
    return dictionary, bags


def dense(documents, size=18):
    return kit.sketch([matutils.sparse2full(document, size) for document in documents])


@kit.feature("vectors")
def weights(draw):
    dictionary, bags = corpus(draw)
    found = models.TfidfModel(bags), models.TfidfModel(dictionary=dictionary, normalize=False)
    return kit.digest(bags), [dense(model[bags]) for model in found + (models.LogEntropyModel(bags),)]


@kit.feature("vectors")
def filtered_dictionary(draw):
    documents = texts(draw)
    dictionary = corpora.Dictionary(documents)
    dictionary.save_as_text("words")
    loaded = corpora.Dictionary.load_from_text("words")
    dictionary.filter_extremes(no_below=3, no_above=0.5)
    kept = sorted((word, dictionary.dfs[number]) for word, number in dictionary.token2id.items())
    return kit.digest(kit.read("words")), kit.digest(loaded.doc2bow(documents[0])), kit.digest(kept)


@kit.feature("vectors")
def hashed_words(draw):
    return kit.digest(corpora.HashDictionary(id_range=50).doc2bow(texts(draw)[0]))


@kit.feature("vectors")
def preprocessing(draw):
    from gensim.parsing import preprocess_string

    text = "<b>The</b> %sing 12 of %sness, and x2 %sies!" % tuple(draw.text(5, "aeiostln") for _ in range(3))
    accented = (text.encode() + b" caf\xc3\xa9 &amp; &#65;").decode("utf-8")
    return list(preprocess_string(text)), utils.simple_preprocess(utils.decode_htmlentities(accented), deacc=True)


def stored(draw, kind, named=False):
    dictionary, bags = corpus(draw)
    kind.serialize("corpus", bags, id2word=dictionary)
    loaded = kind("corpus", id2word=dictionary) if named else kind("corpus")
    return len(loaded), dense(loaded), dense([loaded[4]])


@kit.feature("corpora")
def formats(draw):
    found = [stored(draw, kind) for kind in (corpora.MmCorpus, corpora.SvmLightCorpus, corpora.BleiCorpus)]
    return found, stored(draw, corpora.LowCorpus, True)


@kit.feature("corpora")
def weighted_files(draw):
    bags = corpus(draw)[1]
    corpora.MmCorpus.serialize("corpus.mm", models.TfidfModel(bags)[bags[:3] + [[]] + bags[3:]])
    loaded = corpora.MmCorpus("corpus.mm")
    return dense(loaded), dense(loaded[2:5]), kit.sketch(matutils.corpus2csc(loaded).toarray())


@kit.feature("corpora")
def matrices(draw):
    bags = corpus(draw, True)[1]
    full, sparse = matutils.corpus2dense(bags, 18), matutils.corpus2csc(bags)
    counted = matutils.corpus2dense(bags, 18, num_docs=12)
    return kit.sketch([full, counted]), dense(matutils.Dense2Corpus(full)), dense(matutils.Sparse2Corpus(sparse))


@kit.feature("corpora")
def vectors(draw):
    bags, row = corpus(draw, True)[1], np.array(draw.uniforms(6)) + 0.1
    found = matutils.cossim(bags[0], bags[3]), matutils.full2sparse_clipped(row, 2)
    return found, kit.sketch(matutils.unitvec(np.array([draw.integer(1, 9) for _ in range(4)])))


@kit.feature("corpora")
def phrases(draw):
    documents = [text[:3] + ["new", "york"] + text[3:] for text in texts(draw)]
    model = models.Phrases(documents, min_count=2, threshold=3.3)
    return kit.digest([list(model[text]) for text in documents])


@kit.feature("similar")
def indexes_in_memory(draw):
    bags, found = corpus(draw, True)[1], []
    for kind in (similarities.MatrixSimilarity, similarities.SparseMatrixSimilarity):
        index = kind(bags, num_features=18)
        found += [kit.sketch(index[bags[2]]), kit.sketch(index[bags[:3]]), kit.sketch(list(index))]
        index.num_best = 2
        found.append(index[bags[1]])
    return found


def sharded(draw, size):
    bags = corpus(draw, True)[1]
    index = similarities.Similarity("shard", bags[:7], num_features=size, shardsize=5)
    before = index[bags[0]]
    index.add_documents(bags[7:])
    index.save("index")
    index = similarities.Similarity.load("index")
    found = [kit.sketch(each) for each in (before, index[bags[:2]], index.similarity_by_id(6), list(index))]
    index.num_best = 2
    return found, index[bags[3]]


@kit.feature("similar")
def dense_shards(draw):
    return sharded(draw, 18)


@kit.feature("similar")
def sparse_shards(draw):
    return sharded(draw, 90)


@kit.feature("similar")
def mapped_index(draw):
    bags, found = corpus(draw, True)[1], []
    for kind in (similarities.MatrixSimilarity, similarities.SparseMatrixSimilarity):
        kind(bags, num_features=18).save(kind.__name__, sep_limit=0)
        found.append(kit.sketch(kind.load(kind.__name__, mmap="r")[bags[5]]))
    return found


def semantics(lsi, bags):
    return lsi.projection.s, kit.sketch(similarities.MatrixSimilarity(lsi[bags], num_features=3)[lsi[bags[0]]] + 2)


@kit.feature("topics")
def latent_semantics(draw):
    dictionary, bags = corpus(draw, True)
    found = [models.LsiModel(bags, id2word=dictionary, num_topics=3, onepass=flag) for flag in (True, False)]
    return [semantics(lsi, bags) for lsi in found], [abs(weight) for weight, _ in found[0].show_topic(0, 2)]


@kit.feature("topics")
def updated_semantics(draw):
    dictionary, bags = corpus(draw, True)
    lsi = models.LsiModel(bags[:8], id2word=dictionary, num_topics=3, chunksize=4)
    lsi.add_documents(bags[8:], decay=0.8)
    lsi.save("lsi")
    return semantics(models.LsiModel.load("lsi"), bags)


def allocation(dictionary, bags, **options):
    """Each update takes whole chunks, so that Python 2 and 3 agree on the rate of learning."""
    return models.LdaModel(bags, id2word=dictionary, num_topics=3, chunksize=4, iterations=8, **options)


@kit.feature("topics")
def dirichlet_allocation(draw):
    dictionary, bags = corpus(draw)
    lda = allocation(dictionary, bags[:8])
    lda.update(bags[8:])
    lda.save("lda")
    lda = models.LdaModel.load("lda")
    found = kit.sketch(lda.state.get_lambda()), kit.sketch(lda.inference(bags)[0]), lda.log_perplexity(bags)
    return found, dense([lda[bags[0]]], 3), [weight for weight, _ in lda.show_topic(1, 2)]


@kit.feature("topics")
def allocation_of_weighted_documents(draw):
    dictionary, bags = corpus(draw, True)
    lda = allocation(dictionary, bags)
    return kit.sketch(lda.state.get_lambda()), lda.bound(bags)


@kit.feature("topics")
def allocation_of_a_stored_corpus(draw):
    dictionary, bags = corpus(draw)
    corpora.MmCorpus.serialize("corpus.mm", bags)
    return kit.sketch(allocation(dictionary, corpora.MmCorpus("corpus.mm"), eval_every=None).state.get_lambda())


@kit.feature("topics")
def priors(draw):
    dictionary, bags = corpus(draw)
    choices = "auto", "asymmetric", 0.3, np.array([0.2, 0.5, 0.3])
    found = [allocation(dictionary, bags[:8], alpha=alpha, eval_every=None) for alpha in choices]
    return found[0].alpha, [kit.sketch(lda.state.get_lambda()) for lda in found]


@kit.feature("topics")
def hierarchical_process(draw):
    """Only totals, since rounding decides how many steps a document gets."""
    dictionary, bags = corpus(draw)
    hdp = models.HdpModel(bags[:4], dictionary, T=5, K=3)
    return np.sum(hdp.lda_alpha), np.shape(hdp.lda_beta), np.sum(hdp.inference(bags[4:6]), axis=1)


@kit.feature("topics")
def random_projection(draw):
    dictionary, bags = corpus(draw, True)
    return dense(models.RpModel(bags, id2word=dictionary, num_topics=4)[bags], 4)


def hashed(key):
    """A hash of 64 bits with a sign, as Python's own is."""
    return (zlib.crc32(key.encode()) % 2**32 - 2**31) * 1000003


def sentences(draw):
    """With these counts, the Huffman tree has no ties."""
    words = [draw.text(4) + letter for letter in "abcde"]
    text = draw.shuffled(word for word, count in zip(words, (5, 7, 16, 33, 70)) for _ in range(count))
    return words, [text[start : start + 12] for start in range(0, len(text), 12)]


def trained(draw, model, documents):
    model.build_vocab(documents)
    np.random.seed(draw.seed())
    model.train(documents)
    return model


def embedded(draw, **options):
    words, documents = sentences(draw)
    model = trained(draw, models.Word2Vec(size=8, window=3, alpha=0.05, hashfxn=hashed, **options), documents)
    return words, model


@kit.feature("words")
def word_vectors(draw):
    found = [embedded(draw, **options) for options in ({"sg": 1}, {"sg": 0}, {"sg": 0, "cbow_mean": 1})]
    return models.word2vec.FAST_VERSION >= 0, [kit.sketch([model[word] for word in words]) for words, model in found]


@kit.feature("words")
def default_hash(draw):
    words, documents = sentences(draw)
    model = models.Word2Vec(documents, size=8, min_count=6)
    return sorted(model.vocab), len(model[words[2]])


@kit.feature("words")
def document_vectors(draw):
    words, found = [draw.text(4) + letter for letter in "abc"], []
    text = draw.shuffled(word for word, count in zip(words, (5, 17, 41)) for _ in range(count))
    documents = [models.doc2vec.LabeledSentence(text[:9], ["A"]), models.doc2vec.LabeledSentence(text[9:], ["B"])]
    for mean in (0, 1):
        model = trained(draw, models.Doc2Vec(size=8, window=3, dm_mean=mean, hashfxn=hashed), documents)
        found.append(kit.sketch([model[word] for word in words + ["A", "B"]]))
    return models.doc2vec.FAST_VERSION >= 0, found


def given(draw):
    words, rows = [draw.text(4) + letter for letter in "abcde"], draw.normals(5, 4)
    entries = [word.encode() + b" " + struct.pack("<4f", *row) for word, row in zip(words, rows)]
    return words, models.Word2Vec.load_word2vec_format(kit.write("given", b"5 4\n" + b"".join(entries)), binary=True)


@kit.feature("words")
def queries(draw):
    words, model = given(draw)
    found = model.most_similar(words[:2], words[2:3]), model.most_similar_cosmul(words[:2])
    scores = model.similarity(*words[:2]), model.n_similarity(words[:2], words[2:])
    return [sorted(each) for each in found], scores, model.doesnt_match(words)


@kit.feature("words")
def saved_vectors(draw):
    words, model = given(draw)
    model.save("model")
    found = [models.Word2Vec.load("model")]
    for binary in (False, True):
        model.save_word2vec_format("vectors", binary=binary)
        found.append(models.Word2Vec.load_word2vec_format("vectors", binary=binary))
    return [kit.sketch([each[word] for word in words]) for each in found]
