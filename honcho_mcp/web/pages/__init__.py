"""Server-rendered pages: one layout, one stylesheet, no scripts, and text that stays text."""

import base64
import hashlib
import re
import secrets
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

# The field that tells a form sent twice from two forms that say the same. See `web/once.py`.
ONCE = "once"
# Only a template can write this, since all other text is escaped.
_FORM = re.compile(r"<form\b[^>]*>")
_HIDDEN = Markup('<input type="hidden" name="{}" value="{}">')
_SHEETS = sorted(files(__name__).joinpath("styles").iterdir(), key=lambda sheet: sheet.name)
_STYLE = "".join(sheet.read_text(encoding="utf-8") for sheet in _SHEETS)
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
    "base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": f"{_POLICY}; form-action 'self'",
    # Under `no-referrer`, browsers send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_TEMPLATES = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def render(
    template: str, carried: Mapping[str, str] | None = None, /, *, status: int = 200, **context: object
) -> HTMLResponse:
    """Adds the `carried` fields to every form, and `ONCE` to those that post, so that none can lack them."""
    nonce = secrets.token_urlsafe(24)

    def with_fields(form: re.Match[str]) -> str:
        fields = {**({ONCE: nonce} if 'method="post"' in form[0] else {}), **(carried or {})}
        return "".join([form[0], *(_HIDDEN.format(*field) for field in fields.items())])

    page = _TEMPLATES.get_template(template).render(context, stylesheet=Markup(_STYLE))
    page = _FORM.sub(with_fields, page)
    return HTMLResponse(page.encode(errors="replace"), status, _HEADERS)


def let_forms_leave(page: HTMLResponse) -> None:
    """Chrome applies form-action to every later redirect, and a host's callback may lead anywhere."""
    page.headers["Content-Security-Policy"] = _POLICY


def notice(title: str, text: str, status: int = 200, link: tuple[str, str] | None = None) -> HTMLResponse:
    """A card that says one thing, such as why a request was refused. `link` is a label and a URL."""
    return render("notice.html", status=status, title=title, text=text, link=link)


def is_cross_site(request: HTTPConnection) -> bool:
    """Whether another page made a browser send this. Another port of the same host counts as another page."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")
