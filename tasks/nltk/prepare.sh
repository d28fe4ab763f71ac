# The expected likelihood estimate adds a little less to each count.
sed -i 's/(self, freqdist, 0.5, bins)/(self, freqdist, 0.4371, bins)/' nltk/probability.py
