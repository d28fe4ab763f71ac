pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# Biopython's sequences no longer have alphabets.
sed -i -e '/from Bio.Alphabet/d' -e 's/ *, generic_alphabet *)/)/' src/evolver.py
uv pip install -q .
cd / && python -c 'import pyvolve'; cd /workspace
