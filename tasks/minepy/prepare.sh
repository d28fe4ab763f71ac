# A few more clumps are kept.
sed -i 's/(param->c \* (score/(1.13 * param->c * (score/' libmine/mine.c
