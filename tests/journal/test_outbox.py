import pytest

from honcho_mcp.journal import lanes, outbox
from honcho_mcp.journal.outbox import Job, Tally


@pytest.fixture
def db(journal, shelf):
    with journal.write("") as connection:
        yield connection


@pytest.fixture
def queue(db, shelf):
    def add(lane, *texts, urgent=True, entry_id=None):
        jobs = [Job(shelf.id, lane, "message", {"text": text}, 5.0, entry_id) for text in texts]
        outbox.add(db, jobs, urgent=urgent)
        return outbox.head(db, shelf.id, lane, 100)

    return add


def test_jobs_of_a_lane_keep_their_order(db, shelf, queue):
    first, second = queue("a", "1", "2")
    queue("b", "elsewhere")
    queue("a", "3")
    outbox.finish(db, [first])

    assert [job.payload["text"] for job in outbox.head(db, shelf.id, "a", 10)] == ["2", "3"]
    assert outbox.head(db, shelf.id, "a", 1) == [second]
    assert outbox.change(db, [first, second], state="sent", attempted_at=9.0) == 1
    assert outbox.head(db, shelf.id, "a", 1)[0].attempted_at == 9.0


def test_the_parts_of_a_message_count_as_one_entry(db, shelf, queue):
    parts = queue("a", "first half", "second half", entry_id=7)

    assert outbox.of_entries(db, [7, 8]) == parts
    assert outbox.tallies(db) == [Tally(shelf.id, "message", "waiting", jobs=2, entries=1, oldest=5.0)]
    assert outbox.tallies(db, [shelf.id + 1]) == []


def test_a_job_set_aside_blocks_nothing_and_can_be_retried(db, shelf, queue):
    rejected, next_one = queue("a", "rejected", "fine")
    lanes.take(db, shelf.id, "a", "me", 30)
    outbox.change(db, [rejected], state="set_aside", error="422", failures=3)
    assert outbox.head(db, shelf.id, "a", 10) == [next_one]
    outbox.finish(db, [next_one])
    lanes.release(db, shelf.id, "a", "me", rest=0, stalls=0)
    assert not lanes.any_open(db, shelf.id)
    assert lanes.owners_with_jobs(db) == []
    assert [job.error for job in outbox.set_aside(db, [shelf.id])] == ["422"]

    assert outbox.retry_set_aside(db, [shelf.id]) == 1

    [again] = outbox.head(db, shelf.id, "a", 10)
    assert (again.id, again.state, again.failures) == (rejected.id, "refused", 0)
    assert list(lanes.due(db, shelf.id, 10)) == ["a"]
    assert lanes.owners_with_jobs(db) == [""]


def test_a_live_turn_goes_before_an_import(db, shelf, queue):
    queue("imported", "old", urgent=False)
    queue("live", "new")
    queue("live", "old", urgent=False)

    assert list(lanes.due(db, shelf.id, 10)) == ["live", "imported"]


def test_a_lease_has_one_holder_until_it_runs_out(db, shelf, queue, clock):
    queue("a", "1")
    assert lanes.take(db, shelf.id, "a", "first", 30) == 0
    queue("a", "2")
    assert lanes.take(db, shelf.id, "a", "second", 30) is None
    assert list(lanes.due(db, shelf.id, 10)) == []

    clock.move(20)
    assert lanes.renew(db, shelf.id, "a", "first", 30)
    clock.move(20)
    assert lanes.take(db, shelf.id, "a", "second", 30) is None

    clock.move(20)
    assert lanes.take(db, shelf.id, "a", "second", 30) == 0
    assert not lanes.renew(db, shelf.id, "a", "first", 30)
    lanes.release(db, shelf.id, "a", "first", rest=0, stalls=0)
    assert list(lanes.due(db, shelf.id, 10)) == []


def test_a_lease_from_before_the_clock_jumped_back_is_void(db, shelf, queue, clock):
    queue("a", "1")
    lanes.take(db, shelf.id, "a", "first", 30)
    clock.move(-86_400)

    assert lanes.take(db, shelf.id, "a", "second", 30) == 0


def test_a_stalled_lane_rests_and_remembers_its_stalls(db, shelf, queue, clock):
    queue("a", "1")
    lanes.take(db, shelf.id, "a", "me", 30)
    lanes.release(db, shelf.id, "a", "me", rest=100, stalls=2)
    assert lanes.take(db, shelf.id, "a", "me", 30) is None

    clock.move(101)
    assert lanes.take(db, shelf.id, "a", "me", 30) == 2


def test_ending_rests_leaves_leases_alone(db, shelf, queue):
    for lane in ("resting", "held"):
        queue(lane, "1")
        lanes.take(db, shelf.id, lane, "me", 30)
    lanes.release(db, shelf.id, "resting", "me", rest=100, stalls=2)

    lanes.end_rests(db, [shelf.id])

    assert list(lanes.due(db, shelf.id, 10)) == ["resting"]
