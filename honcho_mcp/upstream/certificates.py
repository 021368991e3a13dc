"""The certificate authorities that every outgoing HTTPS connection trusts: this machine's own.

The HTTP libraries' defaults differ from each other, and httpx's leave out a company's authority.
"""

import functools
import os
import ssl
import sys
from contextlib import suppress
from pathlib import Path

# OpenSSL knows only the place of the system that Python was built on, which for uv's and conda's is another.
_SYSTEM_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
)


@functools.cache
def tls_context() -> ssl.SSLContext:
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if not (file or folder):
        # On Linux, truststore would read the bundle again at every handshake.
        if sys.platform in ("darwin", "win32"):
            import truststore

            return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        import certifi

        file = next((path for path in _SYSTEM_BUNDLES if Path(path).is_file()), None) or certifi.where()
    # From Python 3.13, `create_default_context` refuses the loosely made certificates of many proxies.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    # A file that cannot be read vouches for nobody. Raising here would stop turns from being recorded.
    with suppress(OSError):
        context.load_verify_locations(file, folder)
    return context


def is_untrusted(error: BaseException | None) -> bool:
    """Whether a connection failed for the server's certificate."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
