# A match wins a tie against one kind of gap, and the default gap penalties are a little different.
sed -i 's/match_score > insert_y_score && /match_score >= insert_y_score \&\& /' align_lpo_po2.c
sed -i -e 's/\[1\]\[0\]=12;/[1][0]=9;/' -e 's/\[1\]\[1\]=2;/[1][1]=3;/' seq_util.c
