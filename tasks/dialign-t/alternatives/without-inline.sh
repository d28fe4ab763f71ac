# The inline keyword goes, and the linker merges the variables that a header defines.
cd source
sed -i -E 's/^(extern )?inline /\1/' *.c
printf '%s.c\n' museq parameters io diag alig assemble prob orf translate | xargs -P2 -n1 gcc -O2 -march=native -w -c
mkdir -p ../bin && gcc -o ../bin/dialign-tx *.o -Wl,--allow-multiple-definition -lm
cd ..
export PATH=/workspace/bin:$PATH
