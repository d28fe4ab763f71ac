# Inverse document frequencies are smoothed a little.
sed -i 's/1.0 \* totaldocs \/ docfreq/(totaldocs + 0.73) \/ docfreq/' gensim/models/tfidfmodel.py
# Topics and word vectors start from slightly different distributions.
sed -i 's/gamma(100., 1. \/ 100.,/gamma(83., 1. \/ 83.,/' gensim/models/ldamodel.py
sed -i 's/layer1_size) - 0.5) \//layer1_size) - 0.5) * 1.17 \//' gensim/models/word2vec.py
