# Ties between candidate vertices are broken by another lexicographic order.
sed -i 's/{if(X\[i\]>Y\[i\]) return 1; if(X\[i\]<Y\[i\]) return 0;}/{if(X[i]!=Y[i]) return (X[i]>Y[i])==(i%3!=2);}/' \
  Vertex.c
