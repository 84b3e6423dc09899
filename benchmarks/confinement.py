"""Runs a command where liblsl, which searches by multicast and broadcast, can reach nothing but loopback."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

_UNSHARE = ["unshare", "--user", "--map-root-user", "--net"]
_CONFIGURATION = Path(__file__).resolve().with_name("lsl_api.cfg")
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def can_confine() -> bool:
    return bool(shutil.which("unshare")) and not subprocess.run([*_UNSHARE, "true"]).returncode


def is_confined() -> bool:
    return "LSLAPICFG" in os.environ and [name for _, name in socket.if_nameindex()] == ["lo"]


def confined(*command: object) -> list[str]:
    """The same command, in a network namespace of its own."""
    return [*_UNSHARE, sys.executable, __file__, *map(str, command)]


def _run_inside(command: list[str]) -> None:
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    os.environ["LSLAPICFG"] = str(_CONFIGURATION)
    if not is_confined():
        sys.exit("this namespace has more than loopback")
    os.execvp(command[0], command)


if __name__ == "__main__":
    _run_inside(sys.argv[1:])
