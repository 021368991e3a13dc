"""A proxy on loopback whose connections can go silent: open and acknowledged, but with nothing passed on."""

import socket
import threading
from contextlib import suppress

from sqlalchemy import make_url


class SilentProxy:
    """`url` reaches the database at `database_url`."""

    def __init__(self, database_url):
        target = make_url(database_url)
        self._target = (target.host, target.port or 5432)
        self._listener = socket.create_server(("127.0.0.1", 0))
        through = target.set(host="127.0.0.1", port=self._listener.getsockname()[1])
        self.url = through.update_query_dict({"sslmode": "disable"}).render_as_string(hide_password=False)
        self.fell_silent = threading.Event()
        self._sockets = []
        self._trigger = None
        self._is_down = False

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        for each in (self._listener, *self._sockets):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def silence_at(self, sent, *, withhold=0, everything=False):
        """The next connection to send these bytes falls silent, and loses its last `withhold` bytes."""
        self._trigger = (sent, withhold, everything)

    def recover(self):
        """New connections work again. Silent ones stay silent."""
        self._is_down = False

    def _accept(self):
        with suppress(OSError):
            while True:
                self._sockets.append(client := self._listener.accept()[0])
                self._sockets.append(server := socket.create_connection(self._target))
                is_silent = threading.Event()
                for ends in ((client, server), (server, client)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._pass_on, args=(*ends, is_silent), daemon=True).start()

    def _pass_on(self, source, sink, is_silent):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if self._is_down or is_silent.is_set():
                    is_silent.set()
                elif self._trigger and self._trigger[0] in data:
                    (_, withhold, self._is_down), self._trigger = self._trigger, None
                    is_silent.set()
                    sink.sendall(data[: len(data) - withhold])
                    self.fell_silent.set()
                else:
                    sink.sendall(data)
            if not (self._is_down or is_silent.is_set()):
                sink.shutdown(socket.SHUT_WR)
