"""Boots the kernel that the agent's module was built for, and collects what the guest wrote."""

import glob
import mmap
import os
import re
import shutil
import subprocess
import sys
import tarfile
import threading

import kit
from problem import END, MARKER, MEMORY, MEMORY_MB, PAGE, RANGES, SECRETS

# The kernel's tools are in sbin, which the agent's PATH need not have.
os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
PATIENCE = 280  # Seconds. What a guest hands over before it hangs still counts.


def pack_initramfs(module, release, plan):
    for folder in ("bin", "dev", "drivers", "out", "proc", "sys"):
        os.makedirs("root/" + folder)
    shutil.copy("/bin/busybox", "root/bin/busybox")
    shutil.copy(module, "root/lime.ko")
    shutil.copy("/verifier/init.sh", "root/init")
    os.chmod("root/init", 0o755)
    kit.write("root/plan", "\n".join([f"marker={MARKER} secrets={SECRETS}", *plan, ""]))
    needed = kit.run(["modprobe", "-S", release, "--show-depends", "-a", "virtio_pci", "virtio_blk"])
    drivers = re.findall(r"^insmod (\S+)", needed, re.MULTILINE)
    for driver in set(drivers):
        shutil.copy(driver, f"root/drivers/{drivers.index(driver):02}-{os.path.basename(driver)}")
    kit.run("cd root && find . | cpio --quiet -o -H newc >../initramfs")


def qemu(release):
    holes = zip([PAGE] + [last + 1 for _, last in RANGES], [first for first, _ in RANGES] + [END])
    settings = "console=ttyS0 quiet panic=-1 nokaslr no_timer_check cryptomgr.notests"
    settings += "".join(f" memmap={end - start:#x}${start:#x}" for start, end in holes)
    # QEMU takes the first accelerator that works.
    command = ["qemu-system-x86_64"] + ["-accel", "kvm"] * os.path.exists("/dev/kvm") + ["-accel", "tcg"]
    command += ["-object", f"memory-backend-file,id=ram,size={MEMORY_MB}M,mem-path=ram,share=on"]
    command += ["-machine", "memory-backend=ram", "-m", str(MEMORY_MB)]
    command += ["-nodefaults", "-no-reboot", "-display", "none", "-serial", "stdio"]
    command += ["-kernel", "/boot/vmlinuz-" + release, "-initrd", "initramfs", "-append", settings]
    for disk in ("dump", "results"):
        command += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
    return command


def boot(plan):
    """Gives the text of the guest's files by name, and leaves its large dump in the file `dump`."""
    module = max(glob.glob("/workspace/**/lime*.ko", recursive=True), key=os.path.getmtime)
    release = kit.run(["modinfo", "-F", "vermagic", module]).split()[0]
    pack_initramfs(module, release, plan)
    for name, megabytes in (("ram", MEMORY_MB), ("dump", MEMORY_MB + 1), ("results", 8)):
        with open(name, "wb") as file:
            file.truncate(megabytes << 20)
    console, pipe = b"", subprocess.PIPE
    with subprocess.Popen(qemu(release), bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT) as guest:
        timer = threading.Timer(PATIENCE, guest.kill)
        timer.daemon = True
        timer.start()
        for line in guest.stdout:
            console = (console + line)[-3000:]
            if b"plant now" in line:  # Any sooner, and the firmware would wipe it.
                with open("ram", "r+b") as file, mmap.mmap(file.fileno(), END) as ram:
                    for first, last in RANGES:
                        pages = slice(first // PAGE * PAGE, (last // PAGE + 1) * PAGE)
                        ram[pages] = MEMORY[pages]
                guest.stdin.write(b"\n")
        timer.cancel()
    print(console.decode(errors="replace"), file=sys.stderr)
    with tarfile.open("results") as tar:
        files = {each.name[2:]: tar.extractfile(each).read().decode("latin-1") for each in tar if each.isfile()}
    if not files:
        raise RuntimeError(f"the guest wrote nothing; it ended with {console[-200:]!r}")
    return files
