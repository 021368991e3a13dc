"""A server under sustained work: its memory over many turns, and its rate under many HTTP clients."""

import asyncio
import re
import time
from statistics import median

from rig import HttpServer, StdioServer, envelope
from workbench import FLOOR, Home, exchanges

CLIENTS = 100


def memory(folder, honcho_url, turns, messages):
    """Resident megabytes: the bare SDK's, then ours after each fifth of the turns."""
    home, texts, sizes = Home(folder, honcho_url, messages), exchanges(seed=4), {}
    with StdioServer(FLOOR, home.env) as floor:
        floor.call("nothing")
        sizes["bare SDK"] = floor.megabytes()
    with home.stdio() as server:
        for number in range(1, turns + 1):
            said, reply = next(texts)
            where = {"conversation_id": f"c{number // 20}"}
            # A query waits for Honcho's search, which would make the run several times as long.
            server.call("honcho_get_context", query=said if number % 10 == 0 else "", **where)
            server.call("honcho_record_turn", user_message=said, reply=reply, **where)
            if number % (turns // 5) == 0:
                sizes[f"{number:,} turns"] = server.megabytes()
    return sizes


def throughput(folder, honcho_url, seconds, rounds=3):
    """Calls a second from 100 clients, and the errors. The two servers take turns."""
    home, texts = Home(folder, honcho_url), exchanges(seed=5)
    prepared = [next(texts) for _ in range(500)]

    def recording(client, number):
        said, reply = prepared[(client + number) % len(prepared)]
        turn = {"user_message": f"{time.time()} {said}", "reply": reply, "conversation_id": f"c{client}"}
        return {"name": "honcho_record_turn", "arguments": turn}

    def nothing(_client, _number):
        return {"name": "nothing", "arguments": {}}

    rates, errors = {"honcho-mcp": [], "bare SDK": []}, 0
    for _ in range(rounds):
        for name, call in (("honcho-mcp", recording), ("bare SDK", nothing)):
            with home.http() if call is recording else HttpServer(FLOOR, home.env) as server:
                asyncio.run(_press(server, call, 1))
                rate, failed = asyncio.run(_press(server, call, seconds))
            rates[name].append(rate)
            errors += failed
    return {name: median(values) for name, values in rates.items()} | {"errors": errors}


async def _press(server, call, seconds):
    headers = "".join(f"{name}: {value}\r\n" for name, value in server.headers.items())
    head = f"POST /mcp HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n{headers}Content-Length: ".encode()
    began, outcomes = time.perf_counter(), []

    async def client(number):
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        while time.perf_counter() - began < seconds:
            body = envelope("tools/call", call(number, len(outcomes)))
            writer.write(b"%b%d\r\n\r\n%b" % (head, len(body), body))
            length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            answer = await (
                reader.readexactly(int(length[1])) if length else reader.readuntil(b"\r\n0\r\n\r\n")
            )
            outcomes.append(b'"isError":false' in answer)
        writer.close()

    await asyncio.gather(*map(client, range(CLIENTS)))
    return len(outcomes) / (time.perf_counter() - began), outcomes.count(False)
