"""The system calls that a sandbox may not make, and those that wait for the keeper, as filters."""

import errno
import os
import struct

# For each machine: its audit code, socket, fallocate, and calls that reach parts of the kernel without namespaces
# (add_key, request_key, keyctl, bpf, perf_event_open, userfaultfd, syslog).
_MACHINES = {
    "x86_64": (0xC000003E, 41, 285, (248, 249, 250, 321, 298, 323, 103)),
    "aarch64": (0xC00000B7, 198, 47, (217, 218, 219, 280, 241, 282, 116)),
}
_I386 = (0x40000003, 359, 324, (286, 287, 288, 357, 336, 374, 103))
RENAME = 82  # Only x86-64 has it. The others take a folder's descriptor first.
_RENAMES = {"x86_64": (RENAME, 264, 316), "aarch64": (38, 276)}
_IO_URING_SETUP = 425
_X32_BIT = 0x40000000
_AF_VSOCK = 40
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _HOLD, _ERROR = 0x7FFF0000, 0x7FC00000, 0x00050000
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT, _FOURTH_ARGUMENT = 0, 4, 16, 40
_MAX_UNHELD_ALLOCATION = 64 << 20

Instruction = tuple[int, int, int, int]


def program(*, holding: bool) -> bytes:
    """`holding` says that `holding_program` is loaded. Empty on a machine whose call numbers are not listed here."""
    machine = os.uname().machine
    if machine not in _MACHINES:
        return b""
    code: list[Instruction] = [(_LOAD, 0, 0, _ARCHITECTURE)]
    for audit, socket, fallocate, refused in [_MACHINES[machine]] + [_I386] * (machine == "x86_64"):
        is_held = holding and audit != _I386[0]
        rules = _rules(socket, refused, [] if is_held else _small_allocations(fallocate, audit != _I386[0]))
        code += [(_IF_EQUAL, 0, len(rules), audit), *rules]
    code.append((_RETURN, 0, 0, _ERROR | errno.ENOSYS))
    return _packed(code)


def fallocate_number() -> int:
    return _MACHINES[os.uname().machine][2]


def holding_program(*, renames: bool) -> bytes:
    machine = os.uname().machine
    if machine not in _MACHINES:
        return b""
    rules: list[Instruction] = [(_LOAD, 0, 0, _NUMBER)]
    for number in (fallocate_number(), *(_RENAMES[machine] if renames else ())):
        rules += [(_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _HOLD)]
    is_native = (_IF_EQUAL, 0, len(rules), _MACHINES[machine][0])
    return _packed([(_LOAD, 0, 0, _ARCHITECTURE), is_native, *rules, (_RETURN, 0, 0, _ALLOW)])


def _packed(code: list[Instruction]) -> bytes:
    return b"".join(struct.pack("HBBI", *instruction) for instruction in code)


def _small_allocations(fallocate: int, is_64_bit: bool) -> list[Instruction]:
    """Where the keeper cannot look at them. For larger ones the C library falls back to writing."""
    low = _FOURTH_ARGUMENT if is_64_bit else _FOURTH_ARGUMENT + 8  # i386 splits the offset and the length in two.
    high = low + (4 if is_64_bit else 8)
    code = [(_LOAD, 0, 0, high), (_IF_EQUAL, 0, 3, 0), (_LOAD, 0, 0, low)]
    code += [(_IF_AT_LEAST, 1, 0, _MAX_UNHELD_ALLOCATION + 1), (_RETURN, 0, 0, _ALLOW)]
    return [(_IF_EQUAL, 0, len(code) + 1, fallocate), *code, (_RETURN, 0, 0, _ERROR | errno.EOPNOTSUPP)]


def _rules(socket: int, refused: tuple[int, ...], allocations: list[Instruction]) -> list[Instruction]:
    def refuse(test: int, value: int, error: int) -> list[Instruction]:
        return [(test, 0, 1, value), (_RETURN, 0, 0, _ERROR | error)]

    code = [(_LOAD, 0, 0, _NUMBER), *refuse(_IF_AT_LEAST, _X32_BIT, errno.ENOSYS)]
    for number in (*refused, _IO_URING_SETUP):
        code += refuse(_IF_EQUAL, number, errno.ENOSYS)
    code += allocations
    # A virtual machine's sockets to its host belong to no network namespace.
    code += [(_IF_EQUAL, 0, 3, socket), (_LOAD, 0, 0, _FIRST_ARGUMENT)]
    return [*code, *refuse(_IF_EQUAL, _AF_VSOCK, errno.EAFNOSUPPORT), (_RETURN, 0, 0, _ALLOW)]
