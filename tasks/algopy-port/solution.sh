# A port to today's Python, NumPy and SciPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# NumPy no longer has this test runner, nor this second home of broadcast_arrays.
sed -i '/Tester/d' algopy/__init__.py
sed -i 's/import as_strided, broadcast_arrays/import as_strided\nfrom numpy import broadcast_arrays/' \
  algopy/utpm/algorithms.py
# An array is now compared with None element by element.
find algopy -name '*.py' | xargs sed -i -E 's/ *== *None/ is None/g; s/ *!= *None/ is not None/g'
# A size must be an integer, as Python 2 divided it.
sed -i 's,(N\*(N+1))/2,(N*(N+1))//2,' algopy/utpm/utpm.py
# SciPy no longer repeats NumPy's functions.
sed -i 's/scipy\.sqrt/np.emath.sqrt/' algopy/nthderiv/nthderiv.py
# The product of an empty shape is a float, and so is a shape joined with an empty one.
sed -i -E 's/numpy.prod\((self.data.shape\[2:\]|x_shp)\)/math.prod(\1)/
  s/numpy.hstack\( \[(2, [^]]*), shp\]\)/(\1) + shp/' algopy/utpm/utpm.py
# NumPy now looks inside whatever has a length and items.
sed -i 's/in_X = numpy.array(in_X)/in_X = _objects(in_X)/
  s/^    def as_utpm(cls, x):/&\n        x = _objects(x)/
  s/numpy.prod(cls.diag(L))/math.prod(cls.diag(L))/' algopy/utpm/utpm.py
cat >> algopy/utpm/utpm.py <<'END'


def _objects(items):
    """Nested lists of polynomials as an array of objects."""
    if isinstance(items, numpy.ndarray):
        return items
    if isinstance(items[0], UTPM):
        row = numpy.empty(len(items), object)
        for place, item in enumerate(items):
            row[place] = item
        return row
    return numpy.stack([_objects(item) for item in items])
END
# SciPy has dropped three hypergeometric functions, whose series are summed here.
sed -i '/^        *out, out_err)/d; /^ *a1, a2, x, convergence_type,/d
  s/out, out_error = scipy.special.hyp2f0(/out = _series([a1, a2], [], x, out)/
  s/out, out_err = scipy.special.hyp1f2.*/out = _series([a1], [b1, b2], x, out)/
  s/out, out_err = scipy.special.hyp3f0.*/out = _series([a1, a2, a3], [], x, out)/' algopy/nthderiv/nthderiv.py
cat >> algopy/nthderiv/nthderiv.py <<'END'


def _series(above, below, x, out):
    term = total = np.ones(np.shape(x))
    for k in range(200):
        following = term * x * math.prod(a + k for a in above) / math.prod(b + k for b in below) / (k + 1)
        # An asymptotic series ends at its smallest term.
        diverges = not below and k > max(-a for a in above)
        term = np.where(diverges & (abs(following) > abs(term)), 0, following)
        total = total + term
    return np_real(total, out)
END
uv pip install -q numpy scipy
export PYTHONPATH=/workspace
cd / && python -c 'import algopy'; cd /workspace
