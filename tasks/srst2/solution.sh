apt-get install -y -qq --no-install-recommends bowtie2 samtools
# The script is in Python 2.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH
pip install -q --no-compile --only-binary :all: numpy==1.16.6 scipy==1.2.3
# It refuses Bowtie 2 after 2.2.9, and passes an option that samtools mpileup has lost.
sed -i "s/'2.2.9'\]/'2.2.9','2.5']/; s/'-L', '1000', //" scripts/srst2.py
python -c 'import scipy.stats'
