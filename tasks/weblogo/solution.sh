# PDF and bitmaps are made by Ghostscript.
apt-get install -y -qq --no-install-recommends ghostscript
# Without pkg_resources, the template is read as text and then decoded.
sed -i "s/__file__).decode()/__file__); template = getattr(template, 'decode', template.__str__)()/" \
  weblogolib/__init__.py
# NumPy now compares an array with None element by element.
sed -i -E 's/ *== *None/ is None/; s/ *!= *None/ is not None/' weblogolib/*.py corebio/matrix.py
# The setup script imports the package, and so NumPy, which it does not install.
pip install -q uv
uv venv -q --seed /opt/venv && . /opt/venv/bin/activate
uv pip install -q numpy==1.23.5 'setuptools<66' wheel
uv pip install -q --no-build-isolation .
uv pip uninstall -q setuptools
cd / && python -c 'import weblogolib._cli, corebio.matrix, corebio.transform'; cd /workspace
