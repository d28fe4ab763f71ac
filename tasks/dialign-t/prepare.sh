# A fragment's weight is corrected for the sequences' lengths by a slightly different factor.
sed -i 's/(4\.0\*/(4.7*/' source/diag.c
rm -f source/out
