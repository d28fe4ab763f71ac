# The windows in which complexity is measured advance by another step.
sed -i 's/^my \$WINDOWSTEP = 32;/my $WINDOWSTEP = 25;/' prinseq-lite.pl
