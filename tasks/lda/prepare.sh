# The sampler has a smaller pool of random numbers.
sed -i 's|1024\*\*2 // 8).*|120713)|' lda/lda.py
# Its warnings have other words.
sed -i 's/ in document-term matrix found/ found in the counts/' lda/utils.py
