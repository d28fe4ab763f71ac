# Two of the six triplets have other salts, in C++ and in JavaScript alike.
sed -i 's/b_mapping( \?5,/b_mapping(89,/; s/b_mapping( \?11,/b_mapping(173,/' src/tlsh_impl.cpp js_ext/tlsh.js
