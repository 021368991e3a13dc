"""A company's own certificate authority, and HTTPS under it in front of a server on loopback."""

import contextlib
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM
# The one name in the certificate. Chromium takes it for loopback.
SITE = "app.test"


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        self.file, self._chain = folder / "authority.pem", folder / "server.pem"
        self._key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.file.write_bytes(self._sign("Company", self._key, x509.BasicConstraints(True, None)))
        names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName(SITE)]
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        self._chain.write_bytes(self._sign("Server", key, x509.SubjectAlternativeName(names)) + private)

    def _sign(self, name, key, extension):
        now, day = datetime.now(UTC), timedelta(days=1)
        issuer, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in ("Company", name))
        builder = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, now - day, now + day)
        return builder.add_extension(extension, False).sign(self._key, hashes.SHA256()).public_bytes(PEM)

    @contextlib.contextmanager
    def in_front_of(self, url):
        """Yields the https URL that leads to `url`."""
        with self._listening(_Relay) as server:
            server.behind = urlsplit(url).port
            yield f"https://127.0.0.1:{server.server_address[1]}"

    @contextlib.contextmanager
    def reverse_proxy(self, *, forwards=True):
        """Yields a proxy at `url`, under a name that is not loopback's. Set `behind` to the server's port.

        With `forwards` it keeps Host and adds the X-Forwarded headers, as Caddy does. Without, it puts its
        target in Host and adds nothing, as a bare `proxy_pass` of nginx does.
        """
        with self._listening(_ReverseProxy) as server:
            server.forwards, server.url = forwards, f"https://{SITE}:{server.server_address[1]}"
            yield server

    @contextlib.contextmanager
    def _listening(self, handler):
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
            server.daemon_threads = True
            server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.context.load_cert_chain(self._chain)
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            contextlib.suppress(OSError),
            self.server.context.wrap_socket(self.request, server_side=True) as front,
            socket.create_connection(("127.0.0.1", self.server.behind)) as back,
        ):
            self.begin(front, back)
            while data := (source := select.select([front, back], [], [])[0][0]).recv(1 << 16):
                (back if source is front else front).sendall(data)

    def begin(self, front, back):
        """Before the rest is passed on as it is."""


class _ReverseProxy(_Relay):
    """Takes one request a connection, so only its head needs reading."""

    def begin(self, front, back):
        received = b""
        while b"\r\n\r\n" not in received:
            if not (more := front.recv(1 << 16)):
                raise ConnectionAbortedError
            received += more
        head, _, body = received.partition(b"\r\n\r\n")
        request, *lines = head.decode("latin-1").split("\r\n")
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        headers["connection"] = "close"
        if self.server.forwards:
            chain = filter(None, (headers.get("x-forwarded-for"), self.client_address[0]))
            headers["x-forwarded-for"] = ", ".join(chain)
            headers |= {"x-forwarded-proto": "https", "x-forwarded-host": headers["host"]}
        else:
            headers["host"] = f"127.0.0.1:{self.server.behind}"
        lines = [request, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        back.sendall("\r\n".join(lines).encode("latin-1") + body)
