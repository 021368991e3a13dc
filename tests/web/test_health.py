from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from honcho_mcp.journal.database import Journal
from tests.support.machine import eventually
from tests.support.oauth_host import call, text_of


def test_health_fails_while_writes_cannot_get_their_turn(database_url, open_site):
    site = open_site(database_url=database_url)
    site.service.runtime.timings = replace(site.service.runtime.timings, healthy_wait=0.1)
    token = site.token()
    location = database_url or Path(site.service.journal.backend.name)
    with ThreadPoolExecutor() as pool, closing(Journal(location)) as other, other.write(""):
        turn = pool.submit(call, site.browser(), token, "honcho_record_turn", user_message="Hello")
        eventually(lambda: site.http.get("/health").json() == {"status": "journal locked"})
    assert "stored" in text_of(turn.result(20))
    eventually(lambda: site.http.get("/health").status_code == 200)
