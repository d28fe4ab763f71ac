# The Makefile names the maths library before the objects that need it.
# The C code relies on the old meaning of inline.
for program in maskred makesmat estscan; do gcc -O0 -w -fgnu89-inline -o $program $program.c -lm; done
# build_model calls makesmat by name, and Perl no longer finds its library in the current folder.
export PATH=/workspace:$PATH PERL5LIB=/workspace
