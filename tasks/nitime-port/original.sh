# The untouched source, run in place by the Python and libraries of its day.
micromamba create -y -q -p /opt/py python=2.7 pip
export PATH=/opt/py/bin:$PATH PYTHONPATH=/workspace
pip install -q --no-compile numpy==1.10.4 scipy==0.17.1 matplotlib==1.5.3
python -c 'import nitime.fmri.hrf, scipy.fftpack, scipy.signal, scipy.stats, scipy.ndimage, matplotlib.mlab'
