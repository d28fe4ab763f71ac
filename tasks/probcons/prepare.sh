# The default model opens and extends its two kinds of gap with other probabilities.
sed -i -e 's/0\.0119511066f/0.0217000000f/g' -e 's/0\.008008334786/0.005310000000/g' \
  -e 's/0\.3965826333/0.4870000000/g' -e 's/0\.8988758326/0.8710000000/g' Defaults.h
