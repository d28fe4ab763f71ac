apt-get install -y -qq --no-install-recommends flex bison
# configure insists on Tcl and Tk, which only the browser needs, so the two programs are compiled by hand.
flags='-w -O1 -fcommon -I/workspace/include -DDEFAULTPATH="/usr/local/share/wordnet"'
gcc $flags -O0 lib/*.c src/wn.c -o /usr/local/bin/wn
cd src/grind
bison -d -o grind-wnparse.c wnparse.y
flex -l -o wnlex.c wnlex.l
gcc $flags *.c -o /usr/local/bin/grind
# The database is not shipped. Beside it, wn needs the exception lists, the tag counts and the sample sentences.
cd ../../dict/dbfiles
LC_ALL=C grind -s -i -n -o adj.* adv.* noun.* verb.*
mkdir -p /usr/local/share/wordnet
mv data.* index.* /usr/local/share/wordnet/
cp ../*.exc ../*.vrb ../cntlist.rev /usr/local/share/wordnet/
cd /workspace
