# There is no configure script, and the manual would need LaTeX. The exact programs need GMP, and a renamed copy of the
# floating-point code, which a rule of the makefile generates.
apt-get install -y libgmp-dev
cd lib-src
core='cddcore cddlp cddmp cddio cddlib cddproj'
sed -n '/^define SED_GMP/,/^endef/p' Makefile.gmp.am >/tmp/rename.mk
printf '%%_f.c: %%.c\n\t$(SED_GMP)\n%%_f.h: %%.h\n\t$(SED_GMP)\n' >>/tmp/rename.mk
make -s -f /tmp/rename.mk cdd_f.h cddmp_f.h cddtypes_f.h $(printf '%s_f.c ' $core)
mkdir -p /tmp/float /tmp/exact
(cd /tmp/float && gcc -w -c $(printf '/workspace/lib-src/%s.c ' $core setoper))
(cd /tmp/exact && gcc -w -DGMPRATIONAL -c /workspace/lib-src/*.c)
for name in scdd cddexec; do
  gcc -w -I. ../src/$name.c /tmp/float/*.o -lm -o /usr/local/bin/$name
  gcc -w -I. -DGMPRATIONAL ../src/$name.c /tmp/exact/*.o -lgmp -lm -o /usr/local/bin/${name}_gmp
done
cd ..
