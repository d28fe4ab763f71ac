# Another series of the kernel, and a header in place of edits. The build is the one with debugging messages.
apt-get update && apt-get install -y linux-image-6.12-cloud-amd64 linux-headers-6.12-cloud-amd64
cat >>src/lime.h <<'END'
#define mm_segment_t int
#define get_fs() 0
#define set_fs(segment) ((void)fs)
END
make -C "$(echo /lib/modules/6.12.*/build)" M="$PWD/src" KCFLAGS=-DLIME_DEBUG modules
