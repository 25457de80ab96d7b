"""Visits the shop over HTTP/3 with aioquic.

Usage: h3.py CERTIFICATE KEYLOG BEARER plain|chacha|early-data|key-update|v2|v2-negotiated
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aioquic.asyncio.client import connect
from aioquic.asyncio.protocol import QuicConnectionProtocol
from aioquic.h3.connection import H3_ALPN, H3Connection
from aioquic.h3.events import DataReceived, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import QuicEvent
from aioquic.quic.packet import QuicProtocolVersion
from aioquic.tls import CipherSuite

CERTIFICATE, KEYLOG, BEARER, MODE = sys.argv[1:]

REQUESTS = [
    ("POST", "/api/login", b'{"user":"ada"}'),
    ("GET", "/api/me", b""),
    ("GET", "/api/reviews", b""),
    ("GET", "/api/report", b""),
    ("GET", "/download?bytes=5000", b""),
]


class Client(QuicConnectionProtocol):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.http = H3Connection(self._quic)
        self.answered = asyncio.Event()

    def quic_event_received(self, event: QuicEvent) -> None:
        for part in self.http.handle_event(event):
            if isinstance(part, HeadersReceived | DataReceived) and part.stream_ended:
                self.answered.set()

    async def request(self, method: str, path: str, body: bytes) -> None:
        fields = {":method": method, ":scheme": "https", ":authority": "shop.test", ":path": path}
        fields["authorization"] = BEARER
        if body:
            fields["content-type"] = "application/json"
        stream = self._quic.get_next_available_stream_id()
        headers = [(name.encode(), value.encode()) for name, value in fields.items()]
        self.http.send_headers(stream, headers, end_stream=not body)
        if body:
            self.http.send_data(stream, body, end_stream=True)
        self.answered.clear()
        self.transmit()
        await self.answered.wait()


def configure() -> QuicConfiguration:
    configuration = QuicConfiguration(alpn_protocols=H3_ALPN, server_name="shop.test", cafile=CERTIFICATE)
    if MODE == "chacha":
        configuration.cipher_suites = [CipherSuite.CHACHA20_POLY1305_SHA256]
    if MODE == "v2":
        configuration.supported_versions = [QuicProtocolVersion.VERSION_2]
    if MODE == "v2-negotiated":
        configuration.original_version = QuicProtocolVersion.VERSION_1
        configuration.supported_versions = [QuicProtocolVersion.VERSION_2, QuicProtocolVersion.VERSION_1]
    return configuration


@asynccontextmanager
async def connection(configuration: QuicConfiguration) -> AsyncIterator[Client]:
    """Keeps the server's ticket in the configuration. With a ticket, the first request does not wait."""
    async with connect(
        "127.0.0.1",
        443,
        configuration=configuration,
        create_protocol=Client,
        session_ticket_handler=lambda ticket: setattr(configuration, "session_ticket", ticket),
        wait_connected=configuration.session_ticket is None,
    ) as client:
        assert isinstance(client, Client)
        yield client


async def main() -> None:
    configuration = configure()
    with open(KEYLOG, "a") as keylog:
        configuration.secrets_log_file = keylog
        async with connection(configuration) as client:
            for number, request in enumerate(REQUESTS):
                if MODE == "key-update" and number in (2, 4):
                    client.request_key_update()
                await client.request(*request)
        if MODE == "early-data":
            async with connection(configuration) as client:
                await client.request("GET", "/api/books/1", b"")
                await client.request("GET", "/api/books/2", b"")


asyncio.run(main())
