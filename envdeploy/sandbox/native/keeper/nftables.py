"""Loads a firewall into the calling thread's network. The Docker backend sends this file to a container."""

import os
import socket
import struct
import sys

_NETFILTER = 12


def load(batch: bytes) -> None:
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETFILTER) as kernel:
        kernel.settimeout(30)
        kernel.send(batch)
        if error := -struct.unpack_from("i", kernel.recv(1 << 16), 16)[0]:
            raise OSError(error, os.strerror(error))


if __name__ == "__main__":
    try:
        load(bytes.fromhex(sys.argv[1]))
    except OSError as error:
        print(error.strerror, flush=True)
    else:
        print("loaded", flush=True)
        sys.stdin.read()
