"""The memories that interfaces are timed on. Each size is built once for each database, and then copied."""

import hashlib
import shutil
import uuid
from contextlib import ExitStack, closing, contextmanager
from itertools import chain, cycle, islice, product
from pathlib import Path

import corpus
from honcho_history import made_up
from sqlalchemy import NullPool, create_engine, make_url
from workbench import USER, Home, exchanges

from honcho_mcp.journal import schema, text_index
from honcho_mcp.journal.database import Journal

SMALL = 200
_DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL"}
# Only where Honcho is used: what it holds, and so what is copied from it.
_IN_HONCHO, _FACTS_IN_HONCHO = 200, 20
_CORE_FACTS = 8
# A kept store is built again when one of these files changes.
_FORMAT = hashlib.sha256(
    b"".join(Path(file).read_bytes() for file in (schema.__file__, text_index.__file__, corpus.__file__))
).hexdigest()[:8]
NAMES = [f"{database}-{kind}" for database, kind in product(_DATABASES, ("small", "large", "honcho"))]


def title(name):
    database, kind = name.split("-")
    return f"{_DATABASES[database]}, {'Honcho' if kind == 'honcho' else kind}"


def _history(messages):
    texts = islice(exchanges(seed=7), 20 + messages // 350)
    facts = (
        {"kind": "fact", "content": said[:120], "core": number < _CORE_FACTS}
        for number, (said, _) in enumerate(texts)
    )
    return chain(corpus.messages(messages, english=True), facts)


class Stores:
    """`postgres` names a server on which databases may be made. With `keep`, what is built stays."""

    def __init__(self, stack, folder, relay, *, large, postgres=None, keep=None):
        self._stack, self._folder, self._relay, self._large = stack, folder, relay, large
        self._postgres = postgres and make_url(postgres)
        self._keep = keep

    @contextmanager
    def home(self, name):
        """A fresh copy. It has `queries` about its history, and `settle`, to call before each sample."""
        database, kind = name.split("-")
        messages = SMALL if kind == "small" else self._large
        honcho_url = self._relay.url if kind == "honcho" else None
        with ExitStack() as stack:
            copy = self._copy_on_postgres if database == "postgres" else self._copy_on_sqlite
            home = copy(stack, messages, honcho_url)
            stack.callback(shutil.rmtree, home.folder)
            # No two copies may share a workspace in Honcho.
            with closing(Journal(home.journal)) as journal, journal.write("") as db:
                for table in (schema.accounts, schema.places):
                    renamed = table.update().where(table.c.workspace.startswith("benchmark-"))
                    db.execute(renamed.values(workspace=home.workspace))
            home.queries = cycle(list(corpus.queries(400, messages, english=True)))
            home.settle = self._relay.settle if honcho_url else lambda: None
            if honcho_url:
                self._fill_honcho(home)
            yield home

    def _fill_honcho(self, home):
        history, texts = home.history(self._relay.honcho_url), exchanges(seed=8)
        history.add(it | {"session": f"other-{it['session']}"} for it in made_up(_IN_HONCHO, USER))
        history.add_facts(USER, [next(texts)[0][:120] for _ in range(_FACTS_IN_HONCHO)])
        home.catch_up()

    def _copy_on_sqlite(self, _stack, messages, honcho_url):
        built = Path(self._keep or self._folder, f"{messages}-{_FORMAT}.db")
        if not built.exists():
            (first := Home(self._folder)).fill(_history(messages))
            built.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(first.journal, built)
        home = Home(self._folder, honcho_url)
        home.journal.parent.parent.mkdir(mode=0o700)
        home.journal.parent.mkdir(mode=0o700)
        shutil.copy(built, home.journal)
        return home

    def _copy_on_postgres(self, stack, messages, honcho_url):
        built = f"honcho_mcp_benchmark_{messages}_{_FORMAT}"
        if not self._execute(f"SELECT 1 FROM pg_database WHERE datname = '{built}'"):
            first = self._new_database(self._stack)
            Home(self._folder, database_url=self._url(first)).fill(_history(messages))
            # As autovacuum would within minutes.
            self._execute("VACUUM ANALYZE", first)
            self._execute(f"ALTER DATABASE {first} RENAME TO {built}")
            if not self._keep:
                self._stack.callback(self._execute, f"DROP DATABASE {built}")
        copy = self._new_database(stack, f"TEMPLATE {built} STRATEGY FILE_COPY")
        return Home(self._folder, honcho_url, self._url(copy))

    def _new_database(self, stack, options=""):
        name = f"honcho_mcp_benchmark_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} {options}")
        stack.callback(self._execute, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        return name

    def _url(self, database):
        return self._postgres.set(database=database).render_as_string(hide_password=False)

    def _execute(self, statement, database=None):
        """The number of rows."""
        url = self._postgres.set(drivername="postgresql+psycopg", database=database)
        engine = create_engine(url, isolation_level="AUTOCOMMIT", poolclass=NullPool)
        with engine.connect() as db:
            return db.exec_driver_sql(statement).rowcount
