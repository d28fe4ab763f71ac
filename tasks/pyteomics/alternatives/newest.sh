# Today's libraries, with the source used in place.
pip install -q uv
uv pip install -q --system numpy lxml
export PYTHONPATH=/workspace
cd / && python -c 'import pyteomics.mass, pyteomics.achrom, pyteomics.mzml'; cd /workspace
