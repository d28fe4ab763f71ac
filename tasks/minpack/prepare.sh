# After a good step, the trust region grows by another factor.
sed -i 's|pnorm/p5|2.31d0*pnorm|' lmder.f lmdif.f lmstr.f hybrd.f hybrj.f
