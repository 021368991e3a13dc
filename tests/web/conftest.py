from tests.support.http_members import shared, shared_on_both, upstream
from tests.support.http_site import database_url, open_site, site
from tests.support.http_visits import visit
from tests.support.pages import sign_in, ui, ui_on_each_database

__all__ = [
    "database_url",
    "open_site",
    "shared",
    "shared_on_both",
    "sign_in",
    "site",
    "ui",
    "ui_on_each_database",
    "upstream",
    "visit",
]
