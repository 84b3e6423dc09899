"""Passes on a recogniser's messages as they come: my-recogniser | mqtt_recogniser.py STREAM [PORT]

Here they are lines of JSON on standard input. With a vendor's SDK, publish each from its callback instead.
"""

import asyncio
import json
import sys

import aiomqtt


async def main(stream: str, port: str = "1883") -> None:
    topic, seq = f"streamseg/{stream}/in", 0
    async with aiomqtt.Client("127.0.0.1", int(port)) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            if line.strip():
                # The service tells guesses from final results. `seq` lets it notice a missing message.
                await client.publish(topic, json.dumps(json.loads(line) | {"seq": seq}), qos=1)
                seq += 1
        await client.publish(topic, json.dumps({"control": "end", "seq": seq}), qos=1)


asyncio.run(main(*sys.argv[1:]))
