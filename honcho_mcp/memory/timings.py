"""How long a process waits and pauses. What a user may change is in the settings instead."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timings:
    """All in seconds."""

    # A lane whose sender was killed is free again after this.
    lease: float = 6.0
    first_backoff: float = 0.2
    longest_backoff: float = 10.0
    longest_retry_after: float = 900.0
    # How often the sender looks for work that other processes have queued, with and without a backlog.
    busy_poll: float = 0.25
    idle_poll: float = 2.0
    # Lets the answer leave before the sender takes the processor, and lets a burst share a request.
    gather: float = 0.02
    # How often to ask whether a deletion is complete.
    deletion_poll: float = 1.0
    # How often to ask whether the user has been named elsewhere, while turns wait for that.
    user_poll: float = 5.0
    # Before the journal's files are rewritten. Lets the turn end, and further deletions share the work.
    scrub_pause: float = 5.0
    longest_scrub_pause: float = 300.0
    # On the way out, for what is being sent. After a command, no other process may be there to send it.
    parting: float = 1.5
    command_parting: float = 4.0
    # For a healthy Honcho to have done it by the time that we answer.
    forget_wait: float = 1.5
    api_message_wait: float = 4.0
    api_fact_wait: float = 3.0
    # `/health` fails when a read of the journal takes this long, or a write has waited this long.
    healthy_read: float = 2.0
    healthy_wait: float = 10.0
    # Between progress notifications.
    progress: float = 2.0

    def backoff(self, stalls: int, retry_after: float | None = None) -> float:
        """The rest after `stalls` failures in a row, or what Honcho asked for if that is longer."""
        doubled = self.first_backoff * 2.0 ** min(stalls - 1, 10)
        return max(min(retry_after or 0.0, self.longest_retry_after), min(doubled, self.longest_backoff))
