# A port to today's Python, NumPy and SymPy.
pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
# SymPy no longer exposes its inner modules at the top.
sed -i -E 's/sympy\.(basic|combinatorial\.factorials|special\.polynomials)\./sympy./' nodepy/{snp,*_method}.py
# An author must be a string.
sed -i -E "s/(author(_email)?)=\[(.*)\]/\1=\3/" setup.py
# It needs six without saying so, and Matplotlib and NetworkX only for pictures.
uv pip install -q numpy sympy six
uv pip install -q --no-deps .
cd / && python -c 'import nodepy.oc_butcher; nodepy.rk.RKC1(2).stability_function(); nodepy.rk.loadRKM()'; cd /workspace
