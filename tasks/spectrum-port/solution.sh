pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
cd src/spectrum
# Matplotlib has dropped rms_flat. It is now imported only where it is used.
sed -i 's/^from pylab import rms_flat/def rms_flat(a): return numpy.sqrt(numpy.mean(numpy.abs(a) ** 2))/' correlation.py
sed -i -E 's/^from pylab import pi, .*/from numpy import pi, mean\nfrom numpy.fft import fft, rfft/
  /^(import pylab|from +pylab|from scipy.signal import deconvolve)/d; s/plt\.(pi|linspace)\b/numpy.\1/
  s/^( +)(P = plt.psd|from pylab import ylim as)/\1import pylab, pylab as plt; \2/
  s/= deconvolve\(/= numpy.polydiv(/
  s/^( +)(semilogy\(Sk\))/\1from pylab import semilogy; \2/' {datasets,linear_prediction,mtm,periodogram,psd}.py
sed -i -E '/def plot/,$ {
  s/^( +)(plot\(|[a-z]+ = linspace)/\1from pylab import plot, linspace, xlabel, ylabel, grid; \2/}' datasets.py
# Indices and sizes must be integers, as Python 2 divided them.
sed -i -E 's|NFFT/2|NFFT//2|g; s|\bN/2([]+)])|N//2\1|' {arma,burg,correlog,eigenfre,psd}.py
sed -i 's/numpy.zeros(newN)/numpy.zeros(int(newN))/' periodogram.py
sed -i 's/Window(2.\*lag+1/Window(2*lag+1/' correlog.py
# An array of one element no longer turns into a number.
sed -i 's/float(e.real)/e.real.item()/' covar.py modcovar.py
# The library in C has another suffix today, and NumPy and SciPy have removed these names.
sed -i -E "s/'mydpss.so'/'mydpss' + __import__('sysconfig').get_config_var('EXT_SUFFIX')/
  s/fsize = (2\*\*np.ceil.*)/fsize = (\1).astype(int)/; s/np\.complex\)/np.complexfloating)/
  s/import array, product/import array, prod as product/; /import _centered/d
  s/^( +)(return _centered)/\1from scipy.signal._signaltools import _centered; \2/" mtm.py
sed -i 's/from pylab import fft, fftshift, log10/from numpy import log10; from numpy.fft import fft, fftshift/
  s/scipy.signal.chebwin(/scipy.signal.windows.chebwin(/' window.py
# A sum that starts from Python's 0 no longer widens NumPy's small integers.
sed -i 's/^            sum = 0$/            sum = numpy.int64(0)/' correlation.py
cd /workspace
uv pip install -q numpy scipy
CFLAGS='-O0 -w' uv pip install -q --no-deps .
cd / && python -c 'import scipy.fftpack, scipy.linalg, spectrum'; cd /workspace
