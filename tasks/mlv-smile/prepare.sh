# The shuffler's generator has another increment, and keeps its full period.
sed -i -E 's/(#define SHIFT +)1$/\140507/' SigStat/src/random.c
grep -q 40507 SigStat/src/random.c
