"""Relays a glove that prints a line of numbers for each frame: mqtt_serial_glove.py DEVICE STREAM [PORT]

It needs pyserial. The service works out which column is the clock, if one is, and its unit.
"""

import asyncio
import sys
from contextlib import suppress

import aiomqtt
from serial import Serial, SerialException

BAUD = 115_200


async def main(device: str, stream: str, port: str = "1883") -> None:
    topic = f"streamseg/{stream}/in"
    async with aiomqtt.Client("127.0.0.1", int(port)) as client:
        # Unplugging the glove ends the recording.
        with Serial(device, BAUD) as glove, suppress(SerialException):
            print(f"reading {device}", flush=True)
            # The port may have opened in mid-line, which would pass for a frame with fewer channels.
            await asyncio.to_thread(glove.readline)
            while line := await asyncio.to_thread(glove.readline):
                if line.strip():
                    await client.publish(topic, line, qos=1)
        await client.publish(topic, '{"control": "end"}', qos=1)


asyncio.run(main(*sys.argv[1:]))
