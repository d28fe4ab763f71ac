# The untouched source, run in place with the oldest libraries that this Python has.
pip install -q uv
uv venv -q /opt/old
export PATH=/opt/old/bin:$PATH PYTHONPATH=/workspace
uv pip install -q -p /opt/old numpy==1.23.5 scipy==1.10.1 meshio==4.4.6 matplotlib==3.6.3
python -c 'import matplotlib.tri, skfem.io.json, skfem.models.general'
