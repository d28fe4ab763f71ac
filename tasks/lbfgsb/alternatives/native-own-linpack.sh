# Fused multiply-adds, another BLAS, a private prefix, and the two LINPACK routines written out by hand.
apt-get update && apt-get install -y gfortran libopenblas-serial-dev
cat >linpack.f90 <<'END'
subroutine dpofa(a, lda, n, info)
  double precision a(lda, *)
  do info = 1, n
    a(info, info:n) = a(info, info:n) - matmul(a(:info - 1, info), a(:info - 1, info:n))
    if (a(info, info) <= 0) return
    a(info, info:n) = a(info, info:n) / sqrt(a(info, info))
  end do
  info = 0
end

subroutine dtrsl(t, ldt, n, b, job, info)
  double precision t(ldt, *), b(*)
  call dtrsv('U', merge('N', 'T', job < 10), 'N', n, t, ldt, b, 1)
  info = 0
end
END
mkdir -p /opt/own && export LD_LIBRARY_PATH=/opt/own
gfortran -O3 -march=native -fPIC -c lbfgsb.f linpack.f90 timer.f
gfortran -shared lbfgsb.o linpack.o timer.o -lopenblas -o /opt/own/liblbfgsb.so
gfortran -O3 -march=native driver1.f lbfgsb.o linpack.o timer.o -lopenblas -o x.lbfgsb_77_1
