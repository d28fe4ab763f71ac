# The corpus weighs a little less against the lexicon.
sed -i 's/corpusweight=args.corpusweight,/corpusweight=0.9137 * args.corpusweight,/' morfessor/cmd.py
