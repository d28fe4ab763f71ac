# Debian's SPRNG 2 stands in for the missing folder. It wants to be told which generator to use.
apt-get install -y -qq --no-install-recommends libsprng2-dev
cd src
sed -i 's/= init_sprng(/&SPRNG_LFG, /' util.c
printf '%s.c\n' gamma ml1 ml2 mlparam | xargs -P2 -n1 gcc -O2 -march=native -w -I. -c
printf '%s.c\n' model1 model2 puzzle1 puzzle2 pstep util consensus treesort treetest | xargs -P2 -n1 gcc -w -I. -c
gcc -o puzzle *.o -lsprng -lm
cd ..
export PATH=/workspace/src:$PATH
