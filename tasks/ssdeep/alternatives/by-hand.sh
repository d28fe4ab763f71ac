# No autotools, an optimised library with the other code for comparing, and nothing installed.
mkdir -p out && cd out
printf '#define HAVE_%s_H 1\n' LIBGEN DIRENT INTTYPES FCNTL SYS_{TYPES,IOCTL,PARAM,STAT,MOUNT} WCHAR UNISTD >config.h
printf '#define %s\n' 'VERSION "2.14.1"' '__LINUX__ 1' 'HAVE_FSEEKO 1' 'SSDEEP_DISABLE_POSITION_ARRAY 1' >>config.h
flags='-w -DHAVE_CONFIG_H -I. -I..'
gcc $flags -O2 -march=native -fPIC -c ../{fuzzy,edit_dist,find-file-size}.c
gcc -shared -o libfuzzy.so.2 *.o
g++ $flags -o ssdeep ../*.cpp *.o
export PATH=$PWD:$PATH LD_LIBRARY_PATH=$PWD
cd ..
