"""The firewall of a sandbox on the open network. It lets through the public internet, DNS, and named servers.

The rules are one batch of nftables messages, so that loading them needs no program, in the image or on the host.
"""

import contextlib
import ipaddress
import re
import socket
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

Server = tuple[str, int]

# Private, shared, link-local and multicast ranges, and the one cloud metadata address outside them.
_CLOSED = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.168.0.0/16", "224.0.0.0/3", "168.63.129.16/32"),
)
_NAME = b"envdeploy\0"
# From linux/netfilter/nf_tables.h.
_TABLE, _CHAIN, _RULE, _BEGIN, _END = 0xA00, 0xA03, 0xA06, 0x10, 0x11
_INET, _IPV4, _OUTPUT_HOOK, _SUBSYSTEM = 1, 2, 3, 10
_INTERFACE, _FAMILY, _PROTOCOL = 5, 15, 16
_EQUAL, _UNEQUAL, _AT_MOST, _AT_LEAST = 0, 1, 3, 5
_REQUEST, _ACKNOWLEDGE, _CREATE_AT_END = 1, 4, 0xC00


def rules(servers: Iterable[Server]) -> bytes:
    """The batch. The kernel answers it first with an error, or else with one acknowledgement."""
    accept = _expression("immediate", _number(1, 0), _nested(2, _nested(2, _number(1, 1))))
    reject = _expression("reject", _number(1, 2), _attribute(2, b"\3"))
    address, tcp = _packet(1, 16, 4), _meta(_PROTOCOL) + _compare(_EQUAL, b"\6")
    lines = [
        _meta(_INTERFACE) + _compare(_EQUAL, struct.pack("I", 1)) + accept,
        _meta(_FAMILY) + _compare(_UNEQUAL, bytes([_IPV4])) + reject,
        *(_meta(_PROTOCOL) + _compare(_EQUAL, protocol) + _port(53) + accept for protocol in (b"\6", b"\21")),
        *(address + _compare(_EQUAL, packed) + tcp + _port(port) + accept for packed, port in _resolved(servers)),
    ]
    for network in ipaddress.collapse_addresses(map(ipaddress.IPv4Network, (*_CLOSED, *_own_networks()))):
        lines.append(address + _compare(_AT_LEAST, network[0].packed) + _compare(_AT_MOST, network[-1].packed) + reject)
    hook = _nested(4, _number(1, _OUTPUT_HOOK), _number(2, 0))
    messages = [
        (_TABLE, _attribute(1, _NAME)),
        (_CHAIN, _attribute(1, _NAME) + _attribute(3, _NAME) + hook + _attribute(7, b"filter\0")),
        *((_RULE, _attribute(1, _NAME) + _attribute(2, _NAME) + _nested(4, line)) for line in lines),
    ]
    batch = [_message(kind, _CREATE_AT_END, body) for kind, body in messages[:-1]]
    batch.append(_message(_RULE, _CREATE_AT_END | _ACKNOWLEDGE, messages[-1][1]))
    return b"".join([_message(_BEGIN, 0, b""), *batch, _message(_END, 0, b"")])


def _resolved(servers: Iterable[Server]) -> set[tuple[bytes, int]]:
    found = set()
    for host, port in servers:
        with contextlib.suppress(OSError, UnicodeError):
            answers = socket.getaddrinfo(host, port, socket.AF_INET, socket.SOCK_STREAM)
            found |= {(socket.inet_aton(str(answer[4][0])), port) for answer in answers}
    return found


def _own_networks() -> Iterator[str]:
    """This machine's addresses and the networks that it is on, which may be public ones."""
    with contextlib.suppress(OSError):
        yield from re.findall(r"([\d.]+)\n\s+/32 host LOCAL", Path("/proc/net/fib_trie").read_text())
        for row in map(str.split, Path("/proc/net/route").read_text().splitlines()[1:]):
            network, gateway, mask = (socket.inet_ntoa(struct.pack("I", int(row[at], 16))) for at in (1, 2, 7))
            if gateway == "0.0.0.0" and mask.startswith("255.255."):  # A VPN claims far wider ranges in this way.
                yield f"{network}/{mask}"


def _message(kind: int, flags: int, body: bytes) -> bytes:
    head = struct.pack("!BBH", *((0, 0, _SUBSYSTEM) if kind in (_BEGIN, _END) else (_INET, 0, 0)))
    return struct.pack("IHHII", 20 + len(body), kind, _REQUEST | flags, 0, 0) + head + body


def _attribute(kind: int, data: bytes) -> bytes:
    return struct.pack("HH", 4 + len(data), kind) + data + bytes(-len(data) % 4)


def _nested(kind: int, *attributes: bytes) -> bytes:
    return _attribute(kind | 0x8000, b"".join(attributes))


def _number(kind: int, value: int) -> bytes:
    return _attribute(kind, value.to_bytes(4))


def _expression(name: str, *attributes: bytes) -> bytes:
    return _nested(1, _attribute(1, f"{name}\0".encode()), _nested(2, *attributes))


def _meta(key: int) -> bytes:
    return _expression("meta", _number(1, 1), _number(2, key))


def _packet(header: int, offset: int, length: int) -> bytes:
    return _expression("payload", _number(1, 1), _number(2, header), _number(3, offset), _number(4, length))


def _compare(operator: int, value: bytes) -> bytes:
    return _expression("cmp", _number(1, 1), _number(2, operator), _nested(3, _attribute(1, value)))


def _port(port: int) -> bytes:
    return _packet(2, 2, 2) + _compare(_EQUAL, port.to_bytes(2))
