# Proposed primers, the flanks of a SNP and the blocks of a printed sequence have other lengths.
sed -i 's/sbe_length = 35/sbe_length = 29/' mipe2putativesbeprimers.pl
sed -i 's/snp_pos - 11, 10/snp_pos - 14, 13/; s/snp_pos, 10/snp_pos, 13/' mipe2snps.pl
sed -i 's/(\.{10})/(.{12})/; s/(\.{55})/(.{52})/' mipe2html.pl
