"""A server under sustained work: its memory over many turns, and its rate under many HTTP clients."""

import asyncio
import json
import random
import re
import time
from itertools import count, cycle, islice, pairwise
from statistics import median

from rig import HttpServer, StdioServer, envelope, text_of
from turns import Ours
from workbench import FLOOR, exchanges

CLIENTS = 100
_TURNS_PER_CHAT = 10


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


def throughput(home, seconds):
    """With 100 clients that each call again as soon as they have an answer. One failed call ends the run."""
    prepared = list(islice(exchanges(seed=5), 500))

    def chats(client):
        """Each call's tool and arguments, given the last one's result."""
        for chat in count():
            where = {"conversation_id": f"c{client}-{chat}"}
            for said, reply in random.sample(prepared, _TURNS_PER_CHAT):
                result = yield "honcho_turn", {"message": said, **where}
                where = {"session": result.split()[1], "last_reply": reply}

    def recordings(client):
        for number, (said, reply) in enumerate(cycle(prepared)):
            turn = {"user_message": f"{client} {number} {said}", "reply": reply}
            yield "honcho_record_turn", turn | {"conversation_id": f"r{client}"}

    def nothing(_client):
        while True:
            yield "nothing", {}

    with HttpServer(FLOOR, home.env) as floor:
        bare, _ = _press(floor, nothing, seconds)
    with home.http() as server:
        rate, waits = _press(server, chats, seconds)
        home.settle()
        recorded, _ = _press(server, recordings, seconds)
    return {
        "`honcho_turn`, calls a second": rate,
        "Its median wait, ms": median(waits),
        "Its longest wait, ms": max(waits),
        "`honcho_record_turn`, calls a second": recorded,
        "The bare SDK's no-op, calls a second": bare,
    }


def _press(server, plan, seconds):
    """Calls a second, and the milliseconds of each."""
    headers = "".join(f"{name}: {value}\r\n" for name, value in server.headers.items())
    head = f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n{headers}Content-Length: ".encode()

    async def ask(reader, writer, tool, arguments):
        body = envelope("tools/call", {"name": tool, "arguments": arguments})
        writer.write(b"%b%d\r\n\r\n%b" % (head, len(body), body))
        length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
        return text_of(tool, json.loads(await reader.readexactly(int(length[1]))))

    async def client(calls, seconds):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        times, result = [time.perf_counter()], None
        while times[-1] - times[0] < seconds:
            result = await ask(reader, writer, *calls.send(result))
            times.append(time.perf_counter())
        writer.close()
        return times

    async def all_clients():
        await client(plan("warm-up"), 1)
        return await asyncio.gather(*(client(plan(number), seconds) for number in range(CLIENTS)))

    clients = asyncio.run(all_clients())
    waits = [1000 * (end - start) for times in clients for start, end in pairwise(times)]
    return len(waits) / (max(times[-1] for times in clients) - min(times[0] for times in clients)), waits
