# The archive has no configure script, and lacks the SPRNG folder that its Makefiles need.
# The source has a generator of its own for that case.
cd src
printf '%s.c\n' gamma ml1 ml2 mlparam model1 model2 puzzle1 puzzle2 pstep util consensus treesort treetest |
  xargs -P2 -n1 gcc -O0 -w -I. -DNOSPRNG -c
gcc -o /usr/local/bin/puzzle *.o -lm
cd ..
