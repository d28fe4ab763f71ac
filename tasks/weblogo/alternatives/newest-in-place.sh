# Today's NumPy, with the source used in place.
apt-get install -y -qq --no-install-recommends ghostscript
# Without pkg_resources, the template is read as text and then decoded.
sed -i "s/__file__).decode()/__file__); template = getattr(template, 'decode', template.__str__)()/" \
  weblogolib/__init__.py
# NumPy now compares an array with None element by element.
sed -i -E 's/ *== *None/ is None/; s/ *!= *None/ is not None/' weblogolib/*.py corebio/matrix.py
pip install -q uv
uv pip install -q --system numpy
export PYTHONPATH=/workspace PATH=/workspace:$PATH
cd / && python -c 'import weblogolib._cli, corebio.matrix, corebio.transform'; cd /workspace
