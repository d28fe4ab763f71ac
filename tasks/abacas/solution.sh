apt-get install -y -qq --no-install-recommends mummer primer3
# The script writes the tags of Primer3 1, which Primer3 2 refuses.
sed -i 's/PRIMER_SEQUENCE_ID=/SEQUENCE_ID=/; s/^SEQUENCE=/SEQUENCE_TEMPLATE=/; s/NUM_NS_ACCEPTED/MAX_NS_ACCEPTED/
  s/GC_CLAMP =/GC_CLAMP=/; s/PRIMER_INTERNAL_OLIGO_EXCLUDED/SEQUENCE_INTERNAL_EXCLUDED/
  s/Number To Return/PRIMER_NUM_RETURN/; s/PRIMER_SEQUENCE_QUALITY/SEQUENCE_QUALITY/' abacas
# It reads the report by line number, and the report has gained a line.
sed -i 's/-format_output <data`/-format_output <data | grep -v "^Template masking"`/' abacas
# Its table has gained a column too.
sed -i -E 's/(splits_[12])\[8\]/\1[-1]/' abacas
