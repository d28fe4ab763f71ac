# A port to Python 3 and today's libraries.
apt-get install -y -qq --no-install-recommends bowtie bwa
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy pysam matplotlib
python -W ignore -m lib2to3 -w -n -f print *.py core > /dev/null
sed -i 's/np\.float)/float)/' core/gasic.py
sed -i 's/bins=min(max_cov,100)/bins=int(min(max_cov,100))/' quality_check.py
python -c 'import pysam, scipy.optimize, scipy.stats, matplotlib.pyplot'
