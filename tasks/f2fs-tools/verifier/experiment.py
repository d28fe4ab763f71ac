"""The tools stamp the running kernel's version on an image, so its fields and tables are read, not its bytes."""

import hashlib
import mmap
import os
import re
import struct
import uuid

import guest
import kit

os.umask(0o022)
COUNTS = r"\[FSCK\] (valid_\w+_count|free segment_count)[^\n]*\[Ok\.\.\] \[0x(\w+)\]"


def make(draw, image, *options, megabytes=(100, 140)):
    with open(image, "wb") as file:
        file.truncate(draw.integer(*megabytes) << 20)
    fixed = ["-T", draw.integer(10**9, 2 * 10**9), "-U", uuid.UUID(draw.text(32, "0123456789abcdef"))]
    kit.run(["mkfs.f2fs", "-t", 0, "-r", "-R", "0:0", "-l", draw.text(8), *fixed, *options, image])
    return image


def geometry(image):
    """The superblock up to the kernel's version, its features, and the sizes in the first checkpoint."""
    with open(image, "rb") as file:
        head = file.read(4096)[1024:]
        file.seek(4096 * struct.unpack_from("<I", head, 76)[0])
        sizes = struct.unpack("<8xQ8xII", file.read(32))
    return kit.digest(head[8:1668]), struct.unpack_from("<I", head, 2180), sizes


def tree(draw):
    """Each file is either noise or one short line over and over, so any compressor saves the same blocks."""
    for folder in ("tree/bin", "tree/doc", "tree/many"):
        os.makedirs(folder)
    for name, low, high in (("tiny", 1, 3000), ("tool", 5000, 20000), ("song.mp3", 30000, 90000)):
        kit.write("tree/bin/" + name, hashlib.shake_128(draw.text(9).encode()).digest(draw.integer(low, high)))
    for name in ("a.txt", "b.txt", "c.log"):
        kit.write("tree/doc/" + name, (draw.text(39) + "\n") * draw.integer(2000, 5000))
    for _ in range(20):
        kit.write("tree/many/" + draw.text(draw.integer(60, 120)), draw.text(draw.integer(1, 200)))
    os.link("tree/bin/tool", "tree/same")
    os.symlink("doc/" + draw.text(12), "tree/link")


def load(draw, image, *options):
    kit.run(["sload.f2fs", "-f", "tree", "-T", draw.integer(10**9, 2 * 10**9), *options, image], codes=(0, 1))
    return image


def checked(image):
    counts = re.findall(COUNTS, kit.run(["fsck.f2fs", "-f", "--dry-run", image]))
    if len(counts) < 4:
        raise RuntimeError("fsck.f2fs reported no counts")
    return [int(count, 16) for _, count in counts]


def tables(image):
    kit.run(["dump.f2fs", "-n", "0~60", "-s", "0~-1", image])
    return [kit.digest(kit.read(name)) for name in ("dump_nat", "dump_sit")]


@kit.feature("format")
def sizes_and_options(draw):
    variants = [[], ["-i"], ["-o", draw.integer(15, 30), "-a", 1], ["-e", draw.text(4), "-E", draw.text(3)]]
    return [geometry(make(draw, "image", *options, megabytes=(200, 400))) for options in variants]


@kit.feature("format")
def features(draw):
    make(draw, "image", "-O", "extra_attr,inode_checksum,lost_found,quota", "-C", "utf8")
    return geometry("image"), checked("image")


@kit.feature("load")
def loaded(draw):
    tree(draw)
    load(draw, make(draw, "image"))
    return geometry("image"), checked("image"), tables("image")


@kit.feature("load")
def grown_and_renamed(draw):
    tree(draw)
    load(draw, make(draw, "image"))
    os.truncate("image", draw.integer(200, 300) << 20)
    kit.run(["resize.f2fs", "image"])
    kit.run(["f2fslabel", "image", draw.text(10)])
    return geometry("image")[0], checked("image")


@kit.feature("extras")
def compressed(draw):
    tree(draw)
    found = []
    for options in (["-a", "lz4", "-x", "log"], ["-a", "lzo", "-L", 3]):
        load(draw, make(draw, "image", "-O", "extra_attr,compression"), "-c", "-r", *options)
        found.append([geometry("image"), checked("image")])
    return found


@kit.feature("extras")
def labelled(draw):
    tree(draw)
    patterns = ("/.*", "/+bin(/.*)?", r"/+doc/.*\.txt", "/+link -l")
    kit.write("contexts", "".join(f"{each} u:object_r:{draw.text(9)}_t:s0\n" for each in patterns))
    load(draw, make(draw, "image", megabytes=(80, 90)), "-s", "contexts")
    with open("image", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        labels = {match[0] for match in re.finditer(rb"selinuxu:object_r:\w+", image)}
    if not labels:
        raise RuntimeError("the image holds no labels")
    return labels, geometry("image")


@kit.feature("guest")
def mounted(draw):
    tree(draw)
    disks = [load(draw, make(draw, "plain"))]
    disks += [load(draw, make(draw, kind, "-O", "extra_attr,compression"), "-c", "-a", kind) for kind in ("lz4", "lzo")]
    script = f"""
    for disk in a b c; do
      mount -t f2fs /dev/vd$disk /mnt && cd /mnt || exit
      md5sum $(find . -type f | sort) | md5sum
      stat -c '%n %i %f %s %h %Y' $(find . -type f | sort) | md5sum
      stat -f -c %b .
      mkdir new && seq {draw.integer(2000, 9000)} >new/numbers && rm doc/b.txt bin/tiny
      cd / && umount /mnt
    done
    """
    lines = guest.boot("f2fs", script, disks)
    if len(lines) != 9:
        raise RuntimeError(f"the guest could not read all images: {kit.read('console')[-200:]!r}")
    # Of what the kernel wrote, only the number of inodes is not its own choice.
    return lines, [checked(disk)[3] for disk in disks]
