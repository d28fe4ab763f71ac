# The training scripts are Python 2, and the classifier divides as Python 2 does.
micromamba create -y -q -p /opt/py27 python=2.7 pip
export PATH=/opt/py27/bin:$PATH
pip install -q --no-compile numpy==1.16.6
python langid/train/train.py --help >/dev/null
