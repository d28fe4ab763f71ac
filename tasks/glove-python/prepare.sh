# The default window is narrower.
sed -i 's/window=10/window=7/' glove/corpus.py
