# A port to today's Python, NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Names that Python, NumPy and SciPy have removed.
find nitime -name '*.py' | xargs sed -i -E 's/np\.product/np.prod/g; s/scipy\.misc/scipy.special/
  s/(in[12]\.dtype), np\.complex\)/\1, np.complexfloating)/; s/np\.(float|int|complex)\b/\1/g'
sed -i 's/import getargspec/import getfullargspec as getargspec/' nitime/analysis/base.py
# A list of slices no longer acts as a tuple.
sed -i -E 's/\[(sig_sl|sl)\]/[tuple(\1)]/' nitime/algorithms/spectral.py nitime/utils.py
# Sizes must be integers.
sed -i 's|NFFT / 2 + 1|NFFT // 2 + 1|' nitime/algorithms/spectral.py
sed -i 's|float(n) / 2 + 1|int(n) // 2 + 1|' nitime/utils.py
sed -i 's/np.zeros((delta \* Fs))/np.zeros(int(delta * Fs))/
  s/t_max, t_max \* Fs/t_max, int(t_max * Fs)/' nitime/fmri/hrf.py
# NumPy 2 passes one more argument to its subclasses, and takes copy=False as a ban.
sed -i 's/out_arr, context=None)/out_arr, context=None, return_scalar=False)/
  s/np.array(data, copy=False)/np.asarray(data)/' nitime/timeseries.py
# The build reads this file, which would import the whole package.
sed -i '/nitime.six.moves/d' nitime/version.py
uv pip install -q numpy scipy .
cd / && python -c 'import nitime.fmri.hrf, scipy.fftpack, scipy.signal'; cd /workspace
