# Today's libraries. Sequences no longer have alphabets.
sed -i -e '/from Bio.Alphabet/d' -e 's/ *, generic_alphabet *)/)/' src/evolver.py
pip install -q uv
uv venv -q --seed /opt/venv && . /opt/venv/bin/activate
uv pip install -q .
cd / && python -c 'import pyvolve'; cd /workspace
