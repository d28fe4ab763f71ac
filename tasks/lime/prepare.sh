# A reserved byte of each header holds the page size, as a power of two.
sed -i 's/header.version = 1;/&\n    header.reserved[5] = PAGE_SHIFT;/' src/main.c
