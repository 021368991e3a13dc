"""A server under sustained work: its memory over many turns, and its rate under many HTTP clients."""

import asyncio
import json
import re
import time
from contextlib import suppress
from itertools import cycle, islice, pairwise
from statistics import median

from rig import HttpServer, StdioServer, envelope, text_of
from turns import Ours
from workbench import FLOOR, exchanges

CLIENTS = 100
_TURNS_PER_CHAT = 10
# From each client, of the calls that search nothing.
_QUICK_CALLS = 15


def memory(home, turns):
    """Resident megabytes: the bare SDK's, then ours after each fifth of the turns."""
    texts, sizes = exchanges(seed=4), {}
    with StdioServer(FLOOR, home.env) as floor:
        floor.call("nothing")
        sizes["bare SDK"] = floor.megabytes()
    with home.stdio() as server:
        flow = Ours(server)
        for number in range(turns):
            if number % _TURNS_PER_CHAT:
                flow.turn(*next(texts))
            else:
                flow.first_turn(f"c{number}", *next(texts))
            if (number + 1) % (turns // 5) == 0:
                sizes[f"{number + 1:,} turns"] = server.megabytes()
    return sizes


def throughput(home, turns):
    """100 clients each hold a chat of so many turns, without a pause. One failed call ends the run."""
    texts = exchanges(seed=5)
    prepared = cycle([next(texts) for _ in range((CLIENTS + 1) * turns)])

    def chat(client):
        """Each call's tool and arguments, given the last one's result."""
        where = {"conversation_id": f"c{client}"}
        for said, reply in islice(prepared, turns):
            result = yield "honcho_turn", {"message": said, **where}
            where = {"session": result.split()[1], "last_reply": reply}

    def recordings(client):
        for number, (said, reply) in enumerate(islice(prepared, _QUICK_CALLS)):
            turn = {"user_message": f"{client} {number} {said}", "reply": reply}
            yield "honcho_record_turn", turn | {"conversation_id": f"r{client}"}

    def nothing(_client):
        for _ in range(_QUICK_CALLS):
            yield "nothing", {}

    with HttpServer(FLOOR, home.env) as floor:
        bare, _ = _press(floor, nothing)
    with home.http() as server:
        rate, waits = _press(server, chat)
        home.settle()
        recorded, _ = _press(server, recordings)
    return {
        "`honcho_turn`, calls a second": rate,
        "Its median wait, ms": median(waits),
        "Its longest wait, ms": max(waits),
        "`honcho_record_turn`, calls a second": recorded,
        "The bare SDK's no-op, calls a second": bare,
    }


def _press(server, plan):
    """Calls a second, and the milliseconds of each."""
    headers = "".join(f"{name}: {value}\r\n" for name, value in server.headers.items())
    head = f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n{headers}Content-Length: ".encode()

    async def ask(reader, writer, tool, arguments):
        body = envelope("tools/call", {"name": tool, "arguments": arguments})
        writer.write(b"%b%d\r\n\r\n%b" % (head, len(body), body))
        length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        return text_of(tool, json.loads(await reader.readexactly(int(length[1]))))

    async def client(calls):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        times, result = [time.perf_counter()], None
        with suppress(StopIteration):
            while True:
                result = await ask(reader, writer, *calls.send(result))
                times.append(time.perf_counter())
        writer.close()
        return times

    async def all_clients():
        await client(plan("warm-up"))
        return await asyncio.gather(*(client(plan(number)) for number in range(CLIENTS)))

    clients = asyncio.run(all_clients())
    waits = [1000 * (end - start) for times in clients for start, end in pairwise(times)]
    return len(waits) / (max(times[-1] for times in clients) - min(times[0] for times in clients)), waits
