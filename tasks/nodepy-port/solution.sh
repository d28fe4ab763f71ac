pip install -q uv
uv venv -q /opt/venv
. /opt/venv/bin/activate
uv pip install -q numpy sympy six
# SymPy no longer exposes its inner modules at the top.
sed -i -E 's/sympy\.(basic|combinatorial\.factorials|special\.polynomials)\./sympy./' nodepy/{snp,*_method}.py
# SymPy's floats no longer equal its integers and fractions, not even at zero.
sed -i -E 's/if (self\.A\[i,j\]|self\.b\[i\]) != 0/if abs(\1) > 0/
  s/\(np.vstack\(\[self.A,self.b\]\)==np.vstack\(\[rkm.A,rkm.b\]\)\).all\(\)/not (abs(K1-K2)>0).any()/
  s/np.all\(self.A\[-1,:\]==(self.b(hat)?)\)/not np.any(abs(self.A[-1,:]-\1)>0)/' nodepy/runge_kutta_method.py
sed -i 's/if x==0 and/if not abs(x)>0 and/' nodepy/utils.py
sed -i 's/if num==0:/if not abs(num)>0:/' nodepy/snp.py
# What exec assigns does not reach locals() in the newest Pythons.
sed -i -E "s/^( +)(A,b,c = self.A,self.b,self.c)$/&; scope = dict(locals())/
  s/(exec\(.coeff = .*tree.density\(\)\))\)/\1, scope)/; s/locals\(\)\[.coeff.\]/scope['coeff']/" \
  nodepy/runge_kutta_method.py
# Trees stay hashable.
sed -i 's/^    def __eq__(self,tree2)/    __hash__ = str.__hash__\n\n&/' nodepy/rooted_trees.py
export PYTHONPATH=/workspace
cd / && python -c 'import nodepy.oc_butcher; nodepy.rk.RKC1(2).stability_function()'; cd /workspace
