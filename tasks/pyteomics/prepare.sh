# The default pK values and the default length correction differ a little, as they do between laboratories.
sed -i -e '/^pK_lehninger/,/}/{s/9\.69/9.41/; s/2\.34/2.52/; s/10\.53/10.61/; s/4\.25/4.31/}' pyteomics/electrochem.py
sed -i 's/RTs, lcp = -0\.21/RTs, lcp = -0.17/' pyteomics/achrom.py
