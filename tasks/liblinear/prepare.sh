# Conjugate gradients stop a little later, and shuffles use other bits of each random number.
sed -i 's/eps_cg = 0.1;/eps_cg = 0.0871;/; s|rand()%|rand()/13%|' linear.cpp
