# The default priors weigh their parts a little differently.
sed -i -e 's/0\.178091, 0\.056591/0.118091, 0.116591/' -e 's/0\.0682132, 0\.234585/0.1282132, 0.174585/' \
  -e 's/= 0\.0278;/= 0.0371;/' -e 's/= 0\.0135;/= 0.0192;/' src/prior.c
