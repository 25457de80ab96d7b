"""Serves HTTP/3 with aioquic on port 443, and gets each answer from the shop's Unix socket.

Usage: h3_gateway.py SOCKET CERTIFICATE KEY [--retry]
"""

import asyncio
import sys
from pathlib import Path
from typing import Any

import h11
from aioquic.asyncio.protocol import QuicConnectionProtocol
from aioquic.asyncio.server import serve
from aioquic.h3.connection import H3_ALPN, H3Connection, HeadersState
from aioquic.h3.events import DataReceived, Headers, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import ProtocolNegotiated, QuicEvent
from aioquic.tls import SessionTicket

SHOP_SOCKET, CERTIFICATE, KEY, *FLAGS = sys.argv[1:]
HOP_BY_HOP = {b"connection", b"keep-alive", b"transfer-encoding"}


def as_http1(headers: Headers, body: bytes) -> h11.Request:
    named = dict(headers)
    fields = [(name, value) for name, value in headers if not name.startswith(b":") and name != b"content-length"]
    fields.append((b"host", named[b":authority"]))
    fields.append((b"content-length", b"%d" % len(body)))
    fields.append((b"x-forwarded-proto", b"https"))
    fields.append((b"x-forwarded-version", b"HTTP/3"))
    return h11.Request(method=named[b":method"], target=named[b":path"], headers=fields)


def as_http3(response: h11.Response | h11.InformationalResponse) -> Headers:
    fields = [(name, value) for name, value in response.headers if name not in HOP_BY_HOP]
    return [(b":status", b"%d" % response.status_code), *fields]


class Gateway(QuicConnectionProtocol):
    http: H3Connection | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.headers: dict[int, Headers] = {}
        self.bodies: dict[int, bytes] = {}
        self.answers: dict[int, asyncio.Task[None]] = {}

    def quic_event_received(self, event: QuicEvent) -> None:
        if isinstance(event, ProtocolNegotiated):
            self.http = H3Connection(self._quic)
        if self.http is None:
            return
        for part in self.http.handle_event(event):
            if isinstance(part, HeadersReceived):
                self.headers[part.stream_id] = part.headers
                self.bodies[part.stream_id] = b""
            elif isinstance(part, DataReceived):
                self.bodies[part.stream_id] += part.data
            else:
                continue
            # aioquic reports a stream's end again if the packet comes twice.
            if part.stream_ended and part.stream_id not in self.answers:
                self.answers[part.stream_id] = asyncio.create_task(self.answer(self.http, part.stream_id))

    async def answer(self, http: H3Connection, stream: int) -> None:
        reader, writer = await asyncio.open_unix_connection(SHOP_SOCKET)
        shop = h11.Connection(h11.CLIENT)
        body = self.bodies[stream]
        writer.write(shop.send(as_http1(self.headers[stream], body)))
        writer.write(shop.send(h11.Data(body)))
        writer.write(shop.send(h11.EndOfMessage()))

        while not isinstance(event := shop.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.InformationalResponse):
                http.send_headers(stream, as_http3(event))
                # aioquic would take the next headers for trailers.
                http._stream[stream].headers_send_state = HeadersState.INITIAL
            elif isinstance(event, h11.Response):
                http.send_headers(stream, as_http3(event))
            elif isinstance(event, h11.Data):
                http.send_data(stream, bytes(event.data), end_stream=False)
            else:
                self.transmit()
                shop.receive_data(await reader.read(65536))

        if event.headers:
            http.send_headers(stream, list(event.headers), end_stream=True)
        else:
            http.send_data(stream, b"", end_stream=True)
        self.transmit()
        writer.close()


async def main() -> None:
    configuration = QuicConfiguration(is_client=False, alpn_protocols=H3_ALPN)
    configuration.load_cert_chain(Path(CERTIFICATE), Path(KEY))
    tickets: dict[bytes, SessionTicket] = {}
    await serve(
        "0.0.0.0",
        443,
        configuration=configuration,
        create_protocol=Gateway,
        retry="--retry" in FLAGS,
        session_ticket_fetcher=tickets.get,
        session_ticket_handler=lambda ticket: tickets.update({ticket.ticket: ticket}),
    )
    print("ready", flush=True)
    await asyncio.Future()


asyncio.run(main())
