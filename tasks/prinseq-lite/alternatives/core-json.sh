# Perl's own JSON module stands in, and hashes have a fixed order.
apt-get install -y -qq --no-install-recommends libcairo-perl libstatistics-pca-perl
sed -i 's/^use JSON;/use JSON::PP; sub from_json { JSON::PP->new->decode(shift) } @JSON::ISA = "JSON::PP";/' \
  prinseq-graphs*.pl
export PERL_HASH_SEED=0
