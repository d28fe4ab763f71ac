# The untouched source, run in place by Python 2.7 and older libraries.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH
pip install -q --no-compile numpy==1.16.6 scipy==1.2.3 biopython==1.76
# The package is the folder src under another name.
ln -s /workspace/src /opt/py/lib/python2.7/site-packages/pyvolve
python -c 'import scipy.stats, scipy.linalg, Bio.SeqIO, Bio.AlignIO'
