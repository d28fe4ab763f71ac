# The numerical files are optimised for this processor, and the programs stay where they are built.
apt-get install -y -qq --no-install-recommends zlib1g-dev libncurses-dev
make -s -j2 errmod.o kprobaln.o bam2bcf.o CFLAGS='-O2 -march=native -w -fgnu89-inline'
make -s -j2 -C bcftools prob1.o em.o CFLAGS='-O2 -march=native -w -fgnu89-inline'
for target in samtools '-C bcftools bcftools' '-C misc wgsim'; do make -s $target CFLAGS='-O0 -w -fgnu89-inline'; done
export PATH=/workspace:/workspace/bcftools:/workspace/misc:$PATH
(cd /tmp && apt-get download -qq bowtie2-examples && dpkg -x bowtie2-examples_*.deb examples)
mkdir -p /data/lambda && zcat $(find /tmp/examples -name lambda_virus.fa.gz) > /data/lambda/lambda_virus.fa
