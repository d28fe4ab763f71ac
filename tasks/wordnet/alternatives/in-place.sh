# Other flags, another parser generator, and a database that is found through a variable.
apt-get install -y -qq --no-install-recommends flex byacc
mkdir bin
(cd src/grind && byacc -d -o grind-wnparse.c wnparse.y && flex -l -o wnlex.c wnlex.l)
gcc -w -O2 -std=gnu89 -fcommon -Iinclude src/grind/*.c -o bin/grind
gcc -w -Og -std=gnu89 -fcommon -Iinclude lib/*.c src/wn.c -o bin/wn
export PATH=/workspace/bin:$PATH WNHOME=/workspace
(cd dict/dbfiles && LC_ALL=C grind -s -n -o verb.* noun.* adv.* adj.* && mv data.* index.* ..)
