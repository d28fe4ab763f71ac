# A port to Python 3 and today's SciPy.
apt-get install -y -qq --no-install-recommends bowtie2 samtools
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q scipy
python -W ignore -m lib2to3 -w -n -f print -f dict scripts/srst2.py > /dev/null
sed -i 's/= file(/= open(/; s/if (gene_list) > 0/if gene_list/' scripts/srst2.py
sed -i "s/\['2.1.0',/['2.',/; s/'-L', '1000'/'-d', '8000'/" scripts/srst2.py
sed -i 's/if header > 0/if header != 0/; s/stderr=STDOUT)/stderr=STDOUT, encoding="latin-1")/' scripts/srst2.py
python -c 'import scipy.stats'
