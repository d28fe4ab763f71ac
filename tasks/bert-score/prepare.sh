# The baselines keep three decimals.
sed -i 's/\(\.[0-9]\{3\}\)[0-9]*/\1/g' bert_score/rescale_baseline/*/*.tsv
