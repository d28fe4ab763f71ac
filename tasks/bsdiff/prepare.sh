# A new match must win by another margin, and a match is extended forwards through more noise.
sed -i 's/len>oldscore+8/len>oldscore+13/; s/s\*2-i>Sf\*2-lenf/s*7-i*3>Sf*7-lenf*3/' bsdiff.c
