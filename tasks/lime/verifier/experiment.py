"""Two guests load the module many times. All dumps but two are cut off within the planted ranges."""

import hashlib
import json
import mmap
import re
import struct
import zlib

import guest
import kit
from problem import END, MARKER, MEMORY_MB, PAGE, RANGES, SECRETS

HEADER = struct.Struct("<4sIQQ8x")  # Magic, version, first address, last address.
RAW = sum(last - first + 1 for first, last in RANGES)
PLANTED = {"raw": RAW, "lime": RAW + HEADER.size * len(RANGES), "padded": RANGES[-1][1] + 1}
# Booting is the cost, so the first guest serves the second milestone too.
KEPT = "/tmp/lime-check.json"
files = {}


def limited(name, layout, options, size=None):
    return f"limited {(size or PLANTED[layout]) // 512} {name} format={layout} {options}"


def short_dump(name):
    return len(files[name]), kit.digest(files[name]), files[name + ".log"].split()


def inflated(name, size):
    """The stream's header names its window. The rest is up to the kernel's zlib, so only what it holds counts."""
    stream = files[name].encode("latin-1")
    return stream[:2].hex(), kit.digest(zlib.decompressobj().decompress(stream, size)), files[name + ".log"].split()


def whole_dump(name):
    """Beyond the planted ranges the kernel decides what a dump holds, so that is reduced to yes or no."""
    planted, covered, secrets, offset = [], [], set(), 0
    with open("dump", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as dump:
        while dump[offset : offset + 4] == b"EMiL":
            _, version, first, last = HEADER.unpack_from(dump, offset)
            start, offset = offset + HEADER.size, offset + HEADER.size + abs(last - first) + 1
            covered.append(f"{first:08x}-{last:08x}")
            if last < END:
                planted.append([version, first, last, kit.digest(dump[start:offset])])
            secrets.update(
                dump[at : at + 80].split(b" -")[0].strip()
                for at in range(start, offset, PAGE)
                if dump[at : at + 7] == b"secret "
            )
        checksum = hashlib.md5(dump[:offset]).hexdigest() if name + ".digest" in files else None
    wanted = {
        f"secret {n} {hashlib.sha256(f'{MARKER} {n}'.encode()).hexdigest()}".encode() for n in range(1, SECRETS + 1)
    }
    return {
        "planted": planted,
        "covers_ram": covered == files["ram"].split() and 0 <= MEMORY_MB - offset / 2**20 < 2,
        # The guest runs on while it is dumped, so its kernel may move a page out of the module's way.
        "holds_secrets": len(wanted & secrets) >= SECRETS - 2,
        "has_its_digest": checksum and checksum == files[name + ".digest"],
        "log": files[name + ".log"].split(),
    }


@kit.feature("file")
def whole_file(draw):
    kit.write(KEPT, "{}")
    plan = [limited(layout, layout, f"timeout={draw.integer(10**5, 10**6)}") for layout in PLANTED]
    plan += ["load no-path format=raw", "load no-format path=/x", "load odd-format path=/x format=RAW"]
    plan += [
        "load no-folder path=/absent/x format=lime",
        "hide_secrets",
        "to_pipe whole format=lime timeout=0",
        "hand_over",
    ]
    for name, layout, kind in (
        ("a", "lime", "sha1"),
        ("b", "padded", "sha256"),
        ("c", "lime", "md5"),
        ("d", "raw", "odd"),
    ):
        plan.append(limited(name, layout, f"digest={kind} timeout=0", draw.integer(RAW // 3, RAW - 3 * PAGE)))
    plan += [limited(f"small-{layout}", layout, "compress=1 timeout=0", RAW) for layout in PLANTED]
    files.update(guest.boot(plan))
    kit.write(KEPT, json.dumps([files, PLANTED]))
    return whole_dump("whole")


@kit.feature("file")
def formats(draw):
    return {layout: short_dump(layout) for layout in PLANTED}


@kit.feature("file")
def refusals(draw):
    return [files[name + ".log"].split() for name in ("no-path", "no-format", "odd-format", "no-folder")]


@kit.feature("extras")
def digests(draw):
    """A digest takes in what the module tried to write, so it shows how the module gave up."""
    files.update(json.loads(kit.read(KEPT))[0])
    sums = {name: text for name, text in files.items() if re.fullmatch(r"[a-d]\.(?!log)\w+", name)}
    return sorted(sums.items()), [short_dump(name) for name in "abcd"]


@kit.feature("extras")
def compression(draw):
    return {layout: inflated("small-" + layout, size) for layout, size in json.loads(kit.read(KEPT))[1].items()}


@kit.feature("tcp")
def whole_stream(draw):
    port = draw.integer(2000, 9000)
    plan = [
        f"start_by_tcp {PLANTED['raw']} {port} raw format=raw timeout=0",
        f"start_by_tcp {PLANTED['padded']} {port} padded format=padded localhostonly=1 timeout=0",
        f"start_by_tcp {RAW} {port + 1} small format=lime compress=1 timeout=0",
        "hide_secrets",
        f"all_by_tcp {port + 2} whole format=lime digest=md5 timeout=0",
    ]
    files.update(guest.boot(plan))
    return whole_dump("whole")


@kit.feature("tcp")
def dropped_connections(draw):
    return short_dump("raw"), short_dump("padded"), inflated("small", PLANTED["lime"])


@kit.feature("tcp")
def listening_addresses(draw):
    return [files[name + ".address"].strip() for name in ("raw", "padded", "small", "whole")]
