# The setup script does not install what the modules import. These are older releases of both.
pip install -q uv
uv venv -q --seed /opt/venv && . /opt/venv/bin/activate
uv pip install -q numpy==1.23.5 lxml==4.9.3 .
cd / && python -c 'import pyteomics.mass, pyteomics.achrom, pyteomics.mzml'; cd /workspace
