# The scripts call Bowtie 1, and SAMtools for BAM files.
apt-get install -y -qq --no-install-recommends bowtie samtools
# The trimming tools are in Python 2.
micromamba create -y -q -p /opt/py python=2.7
export PATH=/opt/py/bin:$PATH
