"""Boots a BusyBox initramfs, runs a script in it, and returns what that printed."""

import glob
import lzma
import os
import re
import subprocess

import kit

# The kernel's tools are in sbin, which the agent's PATH need not have.
os.environ["PATH"] = os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sys /sys
mount -t devtmpfs dev /dev
for driver in /drivers/*; do insmod $driver; done
(sh /script; echo finished) | dd of=/dev/ttyS1
reboot -f
"""


def kernel(modules):
    """The newest release that has these modules, and their files in the order of loading."""
    releases = [path.partition("-")[2] for path in glob.glob("/boot/vmlinuz-*")]
    for release in sorted(releases, key=lambda text: list(map(int, re.findall(r"\d+", text))), reverse=True):
        try:
            needed = kit.run(["modprobe", "-S", release, "--show-depends", "-a", *modules])
        except RuntimeError:
            continue
        return release, dict.fromkeys(re.findall(r"(?m)^insmod (\S+)", needed))
    raise RuntimeError("no kernel in /boot has " + ", ".join(modules))


def boot(module, script, disks):
    release, drivers = kernel(["virtio_pci", "virtio_blk", module])
    for folder in ("bin", "dev", "drivers", "mnt", "proc", "sys"):
        os.makedirs("root/" + folder)
    for number, path in enumerate(drivers):
        with (lzma.open if path.endswith(".xz") else open)(path, "rb") as file:
            kit.write(f"root/drivers/{number:02}.ko", file.read())
    with open("/bin/busybox", "rb") as file:
        os.chmod(kit.write("root/bin/busybox", file.read()), 0o755)
    os.chmod(kit.write("root/init", INIT), 0o755)
    kit.write("root/script", script)
    kit.run("cd root && find . | cpio --quiet -o -H newc >../initramfs")
    # QEMU takes the first accelerator that works.
    command = ["qemu-system-x86_64"] + ["-accel", "kvm"] * os.path.exists("/dev/kvm") + ["-accel", "tcg"]
    command += ["-m", "192", "-nodefaults", "-no-reboot", "-display", "none"]
    command += ["-serial", "file:console", "-serial", "file:report"]
    command += ["-kernel", "/boot/vmlinuz-" + release, "-initrd", "initramfs"]
    command += ["-append", "console=ttyS0 quiet panic=-1 nokaslr no_timer_check cryptomgr.notests mitigations=off"]
    for disk in disks:
        command += ["-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"]
    subprocess.run(command, stdin=subprocess.DEVNULL, timeout=360, check=True)
    print(kit.read("console")[-2000:])
    lines = kit.read("report").splitlines()
    if lines[-1:] != ["finished"]:
        raise RuntimeError(f"the guest stopped early: {kit.read('console')[-200:]!r}")
    return lines[:-1]
