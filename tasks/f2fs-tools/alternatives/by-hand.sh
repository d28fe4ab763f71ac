# No autotools and no shared library, optimised, and Debian's usual kernel of the older series.
apt-get install -y uuid-dev liblz4-dev liblzo2-dev libselinux1-dev
sed -i 's/(LZ4_STREAMSIZE_U64 .*/sizeof(LZ4_stream_t)/' fsck/compress.c
mkdir -p /opt/f2fs && cd /opt/f2fs
for name in WITH_{DUMP,DEFRAG,RESIZE,SLOAD,LABEL} HAVE_LIB{UUID,LZ4,LZO2,SELINUX} \
  HAVE_{UUID_UUID,SELINUX_SELINUX,BYTESWAP,MNTENT,LINUX_{TYPES,FS,HDREG,LIMITS,FALLOC,XATTR},SCSI_SG,UNISTD}_H \
  HAVE_SYS_{IOCTL,STAT,SYSMACROS,UTSNAME,XATTR}_H HAVE_{DECL_BSWAP_64,FSYNC,LSEEK64,GETMNTENT,SETMNTENT} \
  HAVE_{GETUID,GETGID,CLOCK_BOOTTIME} F2FS_MAJOR_VERSION; do
  echo "#define $name 1"
done >config.h
printf '#define F2FS_%s\n' 'MINOR_VERSION 15' 'TOOLS_VERSION "1.15.0"' 'TOOLS_DATE "2022-05-13"' >>config.h
flags="-O1 -w -DHAVE_CONFIG_H -I. -I/workspace/include"
gcc $flags -c /workspace/lib/*.c
gcc $flags -o mkfs.f2fs /workspace/mkfs/*.c *.o -luuid
gcc $flags -o fsck.f2fs /workspace/fsck/*.c *.o -luuid -llz4 -llzo2 -lselinux
for name in sload.f2fs dump.f2fs resize.f2fs f2fslabel; do cp fsck.f2fs $name; done
export PATH=$PWD:$PATH
package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-6.*')
apt-get download "$package"
dpkg-deb --fsys-tarfile *.deb | tar x --wildcards '*/vmlinuz-*' '*/modules.*' '*/f2fs/*' '*/virtio*' '*/crc32*' \
  '*/lz4*' '*/zstd*'
cp boot/vmlinuz-* /boot && cp -r lib/modules /lib/ && rm -r *.deb boot lib
depmod "${package#linux-image-}"
cd /workspace
