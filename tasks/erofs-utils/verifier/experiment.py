"""Plain images are compared byte for byte. Compressed bytes are up to a library, so there the contents count."""

import hashlib
import os
import re
import uuid

import guest
import kit

os.umask(0o022)
os.environ.pop("SOURCE_DATE_EPOCH", None)


def tree(draw):
    """Files around the sizes of a block, with links, twins and a folder that fills more than one block."""
    words = [draw.text(draw.integer(3, 9)) for _ in range(30)]
    for folder in ("tree/bin", "tree/doc/old", "tree/many"):
        os.makedirs(folder)
    sizes = [0, 4096, draw.integer(1, 3000), draw.integer(4100, 8000), draw.integer(9000, 30000)]
    for number, size in enumerate(sizes):
        noise = hashlib.shake_128(draw.text(9).encode()).digest(size)
        os.chmod(kit.write(f"tree/bin/{draw.text(5)}{number}", noise), draw.choice((0o755, 0o700, 0o644)))
    lines = [" ".join(draw.choice(words) for _ in range(8)) + "\n" for _ in range(150)]
    for name in ("book.txt", "old/draft.txt", "old/notes.log"):
        kit.write("tree/doc/" + name, "".join(draw.choice(lines) for _ in range(draw.integer(1200, 1800))))
    kit.write("tree/doc/twin.txt", kit.read("tree/doc/book.txt"))
    for _ in range(24):
        kit.write("tree/many/" + draw.text(draw.integer(170, 220)), draw.text(draw.integer(1, 200)))
    os.link("tree/doc/book.txt", "tree/same")
    os.symlink("doc/" + draw.text(12), "tree/link")


def make(draw, image, *options, xattrs=-1):
    fixed = [f"-T{draw.integer(10**9, 2 * 10**9)}", f"-U{uuid.UUID(draw.text(32, '0123456789abcdef'))}"]
    kit.run(["mkfs.erofs", "--all-root", f"-x{xattrs}", *fixed, *options, image, "tree"])
    return image


def whole(image):
    return os.path.getsize(image), kit.digest(kit.read(image))


def extracted(image, *options):
    kit.run(["fsck.erofs", f"--extract={image}.out", *options, image])
    found = []
    for folder, _, names in os.walk(image + ".out"):
        for path in (os.path.join(folder, name) for name in names):
            content = os.readlink(path) if os.path.islink(path) else kit.read(path)
            found.append([path, os.lstat(path).st_mode, content])
    return len(found), kit.digest(sorted(found))


def inode(image, path, *fields):
    text = kit.run(["dump.erofs", "--path=" + path, image])
    return [int(re.search(rf"\b{field}: (\d+)", text)[1]) for field in fields]


def packed(draw, image, *options):
    make(draw, image, *options)
    size, on_disk, layout = inode(image, "/doc/book.txt", "Size", "On-disk size", "Layout")
    # The superblock's label, features and root do not depend on the compressor.
    head = kit.read(image)[1024:1152]
    return extracted(image), size, on_disk < 0.8 * size, layout, kit.digest([head[8:16], head[48:84]])


@kit.feature("images")
def layouts(draw):
    tree(draw)
    variants = [[], ["-Eforce-inode-extended"], ["-Enoinline_data,nosbcrc"], ["--exclude-regex=.*[.]log"]]
    return [whole(make(draw, "image", *options)) for options in variants]


@kit.feature("images")
def shared_chunks(draw):
    tree(draw)
    return whole(make(draw, "image", f"--chunksize={draw.choice((4096, 8192))}")), extracted("image")


@kit.feature("images")
def inspected(draw):
    tree(draw)
    make(draw, "image")
    paths = ("/same", "/many", "/doc/old/notes.log")
    return extracted("image"), [inode("image", path, "NID", "Size", "Links", "Layout") for path in paths]


@kit.feature("compress")
def with_lz4(draw):
    tree(draw)
    variants = [["-zlz4"], ["-zlz4hc,9", "-C16384"], ["-zlz4", "-Elegacy-compress"], ["-zlz4hc", "-Eztailpacking"]]
    return [packed(draw, f"image{number}", *options) for number, options in enumerate(variants)]


@kit.feature("compress")
def with_lzma(draw):
    tree(draw)
    return packed(draw, "image", "-zlzma,1", "-C32768")


@kit.feature("labels")
def file_contexts(draw):
    tree(draw)
    patterns = ("/.*", "/bin(/.*)?", r"/doc/.*\.txt", "/many -d", "/link -l")
    kit.write("contexts", "".join(f"{each} u:object_r:{draw.text(draw.integer(4, 14))}_t:s0\n" for each in patterns))
    make(draw, "image", "--file-contexts=contexts", xattrs=1000)
    return whole("image"), [inode("image", path, "NID", "Xattr size") for path in ("/bin", "/doc/twin.txt")]


@kit.feature("guest")
def mounted(draw):
    tree(draw)
    disks = [make(draw, "plain"), make(draw, "chunks", "--chunksize=8192"), make(draw, "fast", "-zlz4")]
    disks.append(make(draw, "dense", "-zlz4hc,9", "-C16384"))
    script = """
    for disk in a b c d; do
      mount -t erofs -o ro /dev/vd$disk /mnt && cd /mnt || exit
      md5sum $(find . -type f | sort) | md5sum
      stat -c '%n %f %s %h %Y' $(find . | sort) | md5sum
      case $disk in a | b) stat -c %i same many link doc/old/* ;; esac
      cd / && umount /mnt
    done
    """
    lines = guest.boot("erofs", script, disks)
    if len(lines) != 18:
        raise RuntimeError(f"the guest could not read all images: {kit.read('console')[-200:]!r}")
    return lines
