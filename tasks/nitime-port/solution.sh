pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy scipy matplotlib
# Names that have been removed. In issubdtype, complex used to stand for every complex type.
find nitime -name '*.py' | xargs sed -i -E 's/np\.product/np.prod/g; s/scipy\.misc/scipy.special/; s/np\.alltrue/np.all/
  s/(in[12]\.dtype), np\.complex\)/\1, np.complexfloating)/; s/np\.(float|int|complex)\b/\1/g
  s/mlab\.cbook\.iterable/np.iterable/; s/np\.ndarray\.ptp\(self,/np.ptp(np.asarray(self),/'
sed -i 's/import getargspec/import getfullargspec as getargspec/' nitime/analysis/base.py
sed -i 's/signaltools._centered/sig._signaltools._centered/' nitime/utils.py
# A list of slices no longer acts as a tuple.
sed -i -E 's/\[(sig_sl|sl)\]/[tuple(\1)]/' nitime/algorithms/spectral.py nitime/utils.py
# Sizes must be integers.
sed -i 's|NFFT / 2 + 1|NFFT // 2 + 1|; s|np.ceil(NFFT / 2))|NFFT // 2)|' nitime/algorithms/spectral.py
sed -i 's|float(n) / 2 + 1|int(n) // 2 + 1|; s|L = N / 2 + 1|L = N // 2 + 1|' nitime/utils.py
sed -i 's|shape\[-1\] / 2 + 1|shape[-1] // 2 + 1|' nitime/analysis/snr.py
sed -i 's/(channel_n, self.df, self._L)/(channel_n, int(self.df), self._L)/' nitime/analysis/coherence.py
sed -i 's/np.zeros((delta \* Fs))/np.zeros(int(delta * Fs))/
  s/t_max, t_max \* Fs/t_max, int(t_max * Fs)/' nitime/fmri/hrf.py
# NumPy 2 passes one more argument to its subclasses, and takes copy=False as a ban.
# The str of a float now calls the repr of its subclass.
sed -i "s/out_arr, context=None)/out_arr, context=None, return_scalar=False)/
  s/np.array(data, copy=False)/np.asarray(data)/
  s/return str(self) + ' Hz'/return repr(float(self)) + ' Hz'/" nitime/timeseries.py
# iirdesign now refuses a stop band that ends at zero or at the Nyquist frequency.
sed -i 's/lb_frac - 0.1, 0\]/lb_frac - 0.1, 1e-12]/; s/ub_frac + 0.1, 1.0\]/ub_frac + 0.1, 1 - 1e-12]/' \
  nitime/analysis/spectral.py
export PYTHONPATH=/workspace
cd / && python -c 'import nitime.fmri.hrf, scipy.fftpack, scipy.signal, matplotlib.mlab'; cd /workspace
