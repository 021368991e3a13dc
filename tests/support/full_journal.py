"""Sets a machine up as 0.1.0 left Dana's. tests/journal/test_full_journal.py says what it holds."""

import json
import re
import shutil
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import URL, Float, MetaData, NullPool, create_engine, make_url, text

from tests.support.honcho import HonchoView
from tests.support.honcho_double import HonchoDouble
from tests.support.machine import eventually

FOLDER = Path(__file__).parents[1] / "journal" / "formats" / "0001-full"
_HOME = "/home/dana"
_UNIX_TIME = re.compile(r"\b17990\d{5}\.\d+")


class FullJournal:
    """`known` has what 0.1.0 answered: `sessions` by label, tokens and ids. `honcho` is Dana's workspace."""

    def __init__(self, machine, double, database_url):
        self.machine = machine
        self.double = double
        self.honcho = HonchoView(double.url, "danas-key", "home")
        self._kind = "postgres" if database_url else "sqlite"
        self.known = json.loads(self._read("json"))
        self.sessions = self.known["sessions"]
        self.exported = [json.loads(line) for line in self._read("jsonl").splitlines()]
        # How many seconds later than in the files everything happened.
        self.shift = 0

        double.accept("danas-key")
        double.accept("lees-key", "acme")
        double.restore(self._read("honcho.json"))
        machine.data.mkdir(parents=True)
        machine.config.write_text(json.dumps(self.known["config"]))
        machine.env["HONCHO_MCP_SECRET_KEY"] = self.known["secret_key"]
        for project in ("attic", "garden", "api", "../work/api", "model-r2", "shop", "vendor"):
            (machine.home / "code" / project).mkdir(parents=True)
        (machine.home / "code/vendor/.honcho-memory.json").write_text('{"workspace": "vendor"}')

        if database_url:
            machine.env["HONCHO_MCP_DATABASE_URL"] = database_url
            url = make_url(database_url).set(drivername="postgresql+psycopg")
        else:
            url = URL.create("sqlite", database=str(machine.data / "journal.db"))
        self.engine = create_engine(url, poolclass=NullPool)
        self._load()
        self.age(seconds=2 * 3600)

    def age(self, *, seconds):
        """Moves every stored time, so that 0.1.0 stopped this long ago. Only before the journal is opened."""
        step = int(time.time()) - seconds - self.known["made_at"] - self.shift
        with self.engine.begin() as db:
            tables = MetaData()
            tables.reflect(db, only=lambda name, _: not name.startswith("entry_terms"))
            for table in tables.tables.values():
                if times := {column: column + step for column in table.c if isinstance(column.type, Float)}:
                    db.execute(table.update().values(times))
            self.shift += step
            for account, key, value in self._notes_with_times:
                moved = _UNIX_TIME.sub(lambda found: str(float(found[0]) + self.shift), value)
                notes = tables.tables["notes"]
                where = (notes.c.account_id == account, notes.c.key == key)
                db.execute(notes.update().where(*where).values(value=json.loads(moved)))

    def _load(self):
        home = {"old": _HOME, "new": self.machine.home.as_posix()}
        if self._kind == "sqlite":
            shutil.copy(FOLDER / "sqlite.db", self.engine.url.database)
        with self.engine.begin() as db:
            if self._kind == "postgres":
                db.connection.cursor().execute(self._read("sql"))
            else:
                db.execute(text("UPDATE accounts SET claim = replace(claim, :old, :new)"), home)
                moved = "key = replace(key, :old, :new), value = replace(value, :old, :new)"
                db.execute(text(f"UPDATE notes SET {moved} WHERE instr(key || value, :old)"), home)
            notes = db.execute(text("SELECT account_id, key, CAST(value AS text) FROM notes"))
            self._notes_with_times = [note for note in notes if _UNIX_TIME.search(note[2])]

    def _read(self, ending):
        stored = (FOLDER / f"{self._kind}.{ending}").read_text(encoding="utf-8")
        return stored.replace(_HOME, self.machine.home.as_posix())


@contextmanager
def full_journal(machine, database_url):
    # Honcho's URL is sealed in credentials and hashed into names, so tests take turns at its port.
    double = HonchoDouble(auth=True, port=24817)

    def has_started():
        with suppress(OSError):
            double.start()
            return True

    eventually(has_started, seconds=150)
    with double:
        yield FullJournal(machine, double, database_url)
