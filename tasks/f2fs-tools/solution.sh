# There is no configure script, and it silently leaves out UUIDs, LZ4, LZO and SELinux without their libraries.
apt-get install -y autoconf automake libtool uuid-dev liblz4-dev liblzo2-dev libselinux1-dev
./autogen.sh
# LZ4 1.9.4 dropped the macro for the size of its state.
./configure --disable-static CFLAGS=-O0 CPPFLAGS=-DLZ4_STREAMSIZE=LZ4_STREAM_MINSIZE
for part in lib mkfs fsck; do make -j2 -C $part install; done
ldconfig
# The installed kernel has no F2FS. Of one that has, only a few modules are needed.
mkdir /tmp/kernel && cd /tmp/kernel
package=$(apt-cache depends linux-image-6.12-amd64 | grep -om1 'linux-image-6\.12\.[0-9].*')
apt-get download "$package"
dpkg-deb --fsys-tarfile *.deb | tar x --wildcards '*/vmlinuz-*' '*/modules.*' '*/f2fs/*' '*/virtio*' '*/crc32*' '*/lz4*'
cp boot/vmlinuz-* /boot && cp -r $(find . -type d -path '*/lib/modules' -prune) /lib/
depmod "${package#linux-image-}"
cd /workspace && rm -r /tmp/kernel
