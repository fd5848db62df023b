"""A world to kill. It counts up from FIRST, a number for each `next`, and ends the run after LAST.

counter.py stdio|serve|call|ws-serve|ws-call PORT FIRST LAST
"""

import asyncio
import json
import os
import socket
import sys
import time
from typing import Any, TextIO

way = sys.argv[1]
port, number, last = (int(argument) for argument in sys.argv[2:])


def state() -> str:
    return json.dumps({"events": [["number", number, os.getpid()]]})


def reply(line: str) -> str:
    global number
    if json.loads(line) != {"act": ["next"]}:
        raise SystemExit(f"the world got {line}")
    number += 1
    return state() if number <= last else json.dumps({"end": "counted"})


def over_lines(incoming: TextIO, outgoing: TextIO) -> None:
    print(state(), file=outgoing, flush=True)
    for line in incoming:
        print(reply(line), file=outgoing, flush=True)


def over_tcp(connection: socket.socket) -> None:
    over_lines(connection.makefile("r"), connection.makefile("w"))


async def over_websocket(connection: Any) -> None:
    await (await connection.ping())
    # One message in two frames.
    await connection.send([state()[:5], state()[5:]])
    async for message in connection:
        assert isinstance(message, str)
        await connection.send(reply(message))
    print("closed with", connection.close_code, flush=True)


async def with_websockets() -> None:
    import websockets

    if way == "ws-call":
        async with websockets.connect(f"ws://127.0.0.1:{port}/count?by=1") as connection:
            return await over_websocket(connection)
    served = asyncio.Event()

    async def serve(connection: Any) -> None:
        assert connection.path == "/count?by=1"
        await over_websocket(connection)
        served.set()

    async with websockets.serve(serve, "127.0.0.1", port):
        print("ready", flush=True)
        await served.wait()


if way.endswith("call"):
    while socket.socket().connect_ex(("127.0.0.1", port)):
        time.sleep(0.01)
if way == "stdio":
    over_lines(sys.stdin, sys.stdout)
elif way == "call":
    over_tcp(socket.create_connection(("127.0.0.1", port)))
elif way == "serve":
    server = socket.create_server(("127.0.0.1", port))
    print("ready", flush=True)
    over_tcp(server.accept()[0])
else:
    asyncio.run(with_websockets())
