pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy
# Without pkg_resources, the template is read as text and then decoded.
sed -i "s/__file__).decode()/__file__)/" weblogolib/__init__.py
# NumPy now compares an array with None element by element.
sed -i -E 's/ *== *None/ is None/; s/ *!= *None/ is not None/' weblogolib/*.py corebio/matrix.py
# A StopIteration no longer ends a generator.
sed -i -E 's/^( +)(line = lines.filter\( notblank \)).*/\1try:\n\1    \2\n\1except StopIteration:\n\1    return/' \
  corebio/seq_io/genbank_io.py
# Sequences stay hashable, and the children of a record stay a list.
sed -i 's/^    def tostring(self)/    __hash__ = str.__hash__\n\n&/' corebio/seq.py
sed -i 's/= map ( int, self.children )/= list(map(int, self.children))/' corebio/db/scop.py
# The mode U is gone, and is the default.
sed -i "s/'rU'/'r'/; s/\"rU\"/'r'/" corebio/seq_io/_nexus/__init__.py
export PYTHONPATH=/workspace PATH=/workspace:$PATH
cd / && python -c 'import weblogolib._cli, corebio.matrix, corebio.transform'; cd /workspace
