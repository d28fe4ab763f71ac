apt-get install -y -qq --no-install-recommends bowtie bwa
# The scripts are in Python 2.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH MPLBACKEND=Agg
pip install -q --no-compile --only-binary :all: numpy==1.16.6 scipy==1.2.3 pysam matplotlib==2.1.2
# The number of bins must now be an integer.
sed -i 's/bins=min(max_cov,100)/bins=int(min(max_cov,100))/' quality_check.py
python -c 'import pysam, scipy.optimize, scipy.stats, matplotlib.pyplot'
