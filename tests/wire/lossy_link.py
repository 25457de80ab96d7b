"""A network device that loses, reorders and duplicates packets, as `tc netem` does where the kernel has it.

Usage: lossy_link.py DEVICE

Each IPv4 packet comes back with its addresses swapped, so the far end of the link is this machine.
"""

import asyncio
import fcntl
import os
import random
import struct
import sys

TUNSETIFF = 0x400454CA
IFF_TUN = 0x0001
IFF_NO_PI = 0x1000

LOST = 0.05
LATE = 0.10
DUPLICATED = 0.04
DELAY_SECONDS = 0.002
LATE_DELAY_SECONDS = 0.010


def open_device(name: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TUN | IFF_NO_PI))
    return device


def swap_addresses(packet: bytes) -> bytes:
    """The checksums are sums, so they still hold."""
    return packet[:12] + packet[16:20] + packet[12:16] + packet[20:]


def forward(device: int) -> None:
    packet = os.read(device, 65536)
    is_ipv4 = packet[0] >> 4 == 4
    if not is_ipv4 or random.random() < LOST:
        return
    copies = 2 if random.random() < DUPLICATED else 1
    for _ in range(copies):
        delay = LATE_DELAY_SECONDS if random.random() < LATE else DELAY_SECONDS
        asyncio.get_running_loop().call_later(delay, os.write, device, swap_addresses(packet))


async def main() -> None:
    device = open_device(sys.argv[1])
    asyncio.get_running_loop().add_reader(device, forward, device)
    print("ready", flush=True)
    await asyncio.Future()


asyncio.run(main())
