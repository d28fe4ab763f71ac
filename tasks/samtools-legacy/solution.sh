# BAM needs zlib, and tview needs curses.
apt-get install -y -qq --no-install-recommends zlib1g-dev libncurses-dev
# Unoptimised, the source needs GNU C89's inline. There is no install target.
make -s -j2 lib CFLAGS='-O0 -w -fgnu89-inline'
make -s -j2 -C bcftools lib CFLAGS='-O0 -w -fgnu89-inline'
make -s -j2 -C bcftools bcftools CFLAGS='-O0 -w -fgnu89-inline'
make -s -j2 samtools CFLAGS='-O0 -w -fgnu89-inline'
make -s -C misc wgsim CFLAGS='-O0 -w -fgnu89-inline'
install samtools bcftools/bcftools misc/wgsim /usr/local/bin/
# The genome is among the package's documents, which an installation may leave out.
mkdir -p /data/lambda
(cd /tmp && apt-get download -qq bowtie2-examples && dpkg --fsys-tarfile bowtie2-examples_*.deb |
  tar xO --wildcards '*/lambda_virus.fa.gz' | gunzip > /data/lambda/lambda_virus.fa)
