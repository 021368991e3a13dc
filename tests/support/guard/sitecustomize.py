"""Python runs this as it starts, since its folder is on PYTHONPATH. Tests count imports, so it makes few."""

import os
import sys
import warnings

REPORT = "TEST_GUARD_REPORT"
ALLOWED = "TEST_GUARD_ALLOWED"

_SENDS = frozenset({"socket.connect", "socket.sendto", "socket.sendmsg"})
_LOOK_UPS = frozenset({"socket.getaddrinfo", "socket.gethostbyname"})
_REVERSE_LOOK_UPS = frozenset({"socket.gethostbyaddr", "socket.getnameinfo"})
_WATCHED = _SENDS | _LOOK_UPS | _REVERSE_LOOK_UPS


def keep_on_loopback():
    allowed = {"", "localhost", *os.environ.get(ALLOWED, "").split()}

    def check(event, arguments):
        if event in _WATCHED and (host := _host(event, arguments)) not in allowed and _leaves(event, host):
            _write(said := f"Tests stay on loopback: refused {event} for {host}")
            raise PermissionError(said)

    sys.addaudithook(check)


def report_warnings():
    def show(message, category, filename, lineno, *_):
        _write(f"A process warned: {filename}:{lineno}: {category.__name__}: {message}")

    warnings.simplefilter("default")
    warnings.showwarning = show


def _host(event, arguments):
    """Empty for a Unix socket, or one that is connected already."""
    address = arguments[1] if event in _SENDS else arguments[0]
    if isinstance(address, tuple):
        address = address[0]
    elif event in _SENDS:
        return ""
    return (address.decode() if isinstance(address, bytes | bytearray) else str(address or "")).lower()


def _leaves(event, host):
    from ipaddress import ip_address

    try:
        address = ip_address(host)
    except ValueError:
        return True
    address = getattr(address, "ipv4_mapped", None) or address
    # Looking up an address asks nobody.
    return not (event in _LOOK_UPS or address.is_loopback or address.is_unspecified)


def _write(line):
    with open(os.environ[REPORT], "a", encoding="utf-8") as file:  # noqa: PTH123
        print(line, file=file)


if __name__ == "sitecustomize" and REPORT in os.environ:
    keep_on_loopback()
    report_warnings()
