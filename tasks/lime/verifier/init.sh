#!/bin/busybox sh
# The guest's first process. /plan sets $marker and $secrets, and then calls the functions below.
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
for driver in /drivers/*; do
  [ ! -f "$driver" ] || insmod "$driver"
done
ip link set lo up
trap '' PIPE XFSZ
cd /out

# LiME's writes straddle the disk's blocks, and each would wait for a read. So dd gathers them into whole ones.
copy="dd of=/dev/vda bs=256k iflag=fullblock"

load() { # NAME PARAMETERS...
  name=$1 && shift
  insmod /lime.ko "$@"
  echo "exit $?" >$name.log
  [ -d /sys/module/lime ] || return
  (cd /sys/module/lime/parameters && grep '' path format digest compress timeout dio localhostonly) >>$name.log
  rmmod lime
}

# A limit on the file's size ends the dump at an exact place.
limited() { # BLOCKS NAME PARAMETERS...
  (ulimit -f $1 && shift && load "$@" path=/out/$1)
}

to_pipe() { # NAME PARAMETERS...
  mkfifo /dump
  $copy if=/dump &
  # Holding the pipe open lets dd end even if the module never opens it.
  load "$@" path=/dump 3>/dump
  wait
}

# Waits until the module in the background listens, and prints on which address.
listening() { # PORT
  while kill -0 $! && ! netstat -ltn | grep -o "[0-9.]*:$1 "; do sleep 0.1; done
}

start_by_tcp() { # BYTES PORT NAME PARAMETERS...
  bytes=$1 port=$2 && shift 2
  load "$@" path=tcp:$port &
  listening $port >$1.address
  nc 127.0.0.1 $port -e dd of=$1 bs=$bytes count=1 iflag=fullblock
  wait
}

all_by_tcp() { # PORT NAME PARAMETERS...
  port=$1 && shift
  load "$@" path=tcp:$port &
  listening $port >$1.address
  nc 127.0.0.1 $port -e $copy
  listening $port
  nc 127.0.0.1 $port -e dd of=$1.digest
  wait
}

# Each secret is worked out here and fills the start of a page, so it exists nowhere but in this guest's memory.
hide_secrets() {
  for number in $(seq "$secrets"); do
    echo "secret $number $(printf %s "$marker $number" | sha256sum)" >"/secret-$number"
  done
}

hand_over() {
  tar c . | dd of=/dev/vdb bs=256k iflag=fullblock
  sync
}

sed -n 's/^\([0-9a-f-]*\) : System RAM$/\1/p' /proc/iomem >ram
echo "plant now" && read -r _
. /plan
hand_over
reboot -f
