# The default target turns warnings into errors, and a header defines variables.
make -j2 snap fathom forge CC=gcc CFLAGS='-O0 -w -fcommon'
# Models are found by name through this variable.
export ZOE=/workspace
