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


class Authority:
    def __init__(self, folder):
        folder.mkdir()
        self.file, self._chain = folder / "authority.pem", folder / "server.pem"
        self._key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        self.file.write_bytes(self._sign("Company", self._key, x509.BasicConstraints(True, None)))
        names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), x509.DNSName("app.test")]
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
        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as server:
            server.daemon_threads, server.behind = True, urlsplit(url).port
            server.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.context.load_cert_chain(self._chain)
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            try:
                yield f"https://127.0.0.1:{server.server_address[1]}"
            finally:
                server.shutdown()


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with (
            contextlib.suppress(OSError),
            self.server.context.wrap_socket(self.request, server_side=True) as front,
            socket.create_connection(("127.0.0.1", self.server.behind)) as back,
        ):
            while data := (source := select.select([front, back], [], [])[0][0]).recv(1 << 16):
                (back if source is front else front).sendall(data)
