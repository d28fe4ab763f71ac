# No autotools: a header of settings by hand, optimised, with assertions, and nothing installed.
apt-get install -y uuid-dev liblz4-dev liblzma-dev libselinux1-dev
mkdir -p out && cd out
for name in LZ4_ENABLED LZ4HC_ENABLED HAVE_{LIBLZMA,LIBUUID,LIBSELINUX,LINUX_TYPES_H,LINUX_XATTR_H,LINUX_FS_H} \
  HAVE_{LINUX_FALLOC_H,FALLOCATE,LGETXATTR,LLISTXATTR,MEMRCHR,SYS_SYSMACROS_H,SYS_IOCTL_H,UNISTD_H,UTIMENSAT} \
  HAVE_{STRUCT_STAT_ST_ATIM,PREAD64,PWRITE64}; do
  echo "#define $name 1"
done >config.h
echo '#define PACKAGE_VERSION "1.5"' >>config.h
flags="-O1 -w -DHAVE_CONFIG_H -I. -I../include -I/usr/include/uuid"
gcc $flags -c ../lib/*.c && ar rc liberofs.a *.o
for tool in mkfs dump fsck; do
  gcc $flags -o $tool.erofs ../$tool/main.c liberofs.a -luuid -llz4 -llzma -lselinux
done
export PATH=$PWD:$PATH
cd ..
