# The trimming tools ported to the machine's Python 3.
apt-get install -y -qq --no-install-recommends bowtie samtools
for tool in tools/TQSfastq.py tools/TQSexport.py; do
  expand $tool > /tmp/expanded.py
  cat /tmp/expanded.py > $tool
done
python3 -W ignore -m lib2to3 -w -n -f print -f except -f has_key tools/TQSfastq.py tools/TQSexport.py > /dev/null
mkdir -p /opt/bin
ln -s /usr/bin/python3 /opt/bin/python
export PATH=/opt/bin:$PATH PERL_HASH_SEED=1
