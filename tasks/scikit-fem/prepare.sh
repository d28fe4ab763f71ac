# Plane elements get a finer default quadrature, and adaptive refinement another threshold.
sed -i "s/else 2 \* self.elem.maxdeg$/& + {'tri': 3, 'quad': 2}.get(self.refdom, 0)/" \
  skfem/assembly/basis/interior_basis.py
sed -i 's/theta=0.5/theta=0.3817/' skfem/utils.py
