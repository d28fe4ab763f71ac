# The brightness is held constant from a slightly smaller radius on.
sed -i 's/0\.99995/0.999887/g' c_src/_*_ld.c
