# The interior-point method starts further from the boundary, and keeps a little further from it.
sed -i 's/-= M\[I\] - 1$/-= M[I] - 1.35/; s/0\.999 \* torch.min/0.987 * torch.min/' qpth/solvers/pdipm/batch.py
