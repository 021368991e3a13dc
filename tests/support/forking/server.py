"""Imports honcho-mcp, then forks a process for each client, until its own stdin closes."""

import atexit
import gc
import marshal
import os
import pkgutil
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module

import honcho_mcp

# What libraries and our own functions import only on first use.
LAZY = (
    "anyio._backends._asyncio",
    "filelock",
    "httpcore",
    "sqlalchemy.dialects.sqlite",
    "structlog",
    "tzlocal",
    "uvicorn.lifespan.on",
    "uvicorn.protocols.http.h11_impl",
)


def preload():
    ours = [module.name for module in pkgutil.walk_packages(honcho_mcp.__path__, "honcho_mcp.")]
    for name in (*ours, *LAZY):
        # Two do their work when imported, and the third has Hugging Face's client read the environment.
        if not name.endswith((".__main__", ".migrations.env", ".fetch_model")):
            import_module(name)
    gc.collect()
    gc.freeze()


def serve(path):
    """Returns only in a forked process, with what its client asked for."""
    listener = socket.create_server(path, family=socket.AF_UNIX)
    child_ended, wakeup = socket.socketpair()
    wakeup.setblocking(False)
    signal.set_wakeup_fd(wakeup.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    children = {}
    print("ready", flush=True)
    while True:
        ready = select.select([sys.stdin, listener, child_ended, *children], [], [])[0]
        if sys.stdin in ready:
            for pid in children.values():
                os.kill(pid, signal.SIGKILL)
            os._exit(0)
        for client in children.keys() & ready:
            pass_signal_on(client, children[client])
        if child_ended in ready:
            child_ended.recv(1024)
            report_exits(children)
        if listener in ready:
            client = listener.accept()[0]
            request = read_request(client)
            if request is None:
                client.close()
            elif pid := os.fork():
                children[client] = pid
                for descriptor in request[0]:
                    os.close(descriptor)
            else:
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for each in (listener, child_ended, wakeup, client, *children):
                    each.close()
                return request


def read_request(client):
    """None if the client was killed before it had finished asking."""
    size, streams, *_ = socket.recv_fds(client, 4, 3)
    with suppress(EOFError):
        return streams, *marshal.loads(client.recv(int.from_bytes(size), socket.MSG_WAITALL))
    for descriptor in streams:
        os.close(descriptor)
    return None


def pass_signal_on(client, pid):
    """A client that has gone was killed."""
    for number in client.recv(16) or [signal.SIGKILL]:
        os.kill(pid, number)


def report_exits(children):
    for client, pid in list(children.items()):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            del children[client]
            with client, suppress(OSError):
                client.send(b"%d" % os.waitstatus_to_exitcode(status))


def become(streams, environment, folder, umask):
    for number, descriptor in enumerate(streams):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # The old objects remember whether their files could seek.
    sys.stdin = sys.__stdin__ = os.fdopen(0, encoding="utf-8", errors="surrogateescape", closefd=False)
    sys.stdout = sys.__stdout__ = os.fdopen(1, "w", encoding="utf-8", closefd=False)
    sys.stderr = sys.__stderr__ = os.fdopen(2, "w", 1, "utf-8", "backslashreplace", closefd=False)
    os.environb.clear()
    os.environb.update(environment)
    time.tzset()
    os.chdir(folder)
    os.umask(umask)


def run(option, script, *arguments):
    """As `python -c` does. Returns the exit code."""
    sys.argv = [option, *arguments]
    try:
        exec(script, {"__name__": "__main__"})
    except SystemExit as stop:
        if isinstance(stop.code, int | None):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    return 0


def leave():
    """Runs after threads and other exit handlers have ended, and skips the slow freeing of every module."""
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(exit_code)


exit_code = 1
atexit.register(leave)
preload()
streams, arguments, *surroundings = serve(sys.argv[1])
become(streams, *surroundings)
exit_code = run(*arguments)
