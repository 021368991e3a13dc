"""What a pull has yet to read."""

from honcho_mcp.journal import accounts
from honcho_mcp.journal.mirror import pulls


def test_facts_that_are_wanted_again_during_a_reading_stay_wanted(journal):
    with journal.write("") as db:
        account = accounts.ensure_home(db, "").id
        pulls.want_facts(db, account, "chat")
        began = pulls.wanted_facts(db, account)["chat"]
        pulls.want_facts(db, account, "chat")

        pulls.got_facts(db, account, "chat", began)
        [(session, count)] = pulls.wanted_facts(db, account).items()
        pulls.got_facts(db, account, session, count)

        assert pulls.wanted_facts(db, account) == {}
