"""Keeps mitmdump on the test's servers, and has it write the flows and the HAR of each visit when it ends.

HOSTS is the JSON of `hosts` in servers.mjs. The files go into FOLDER, named by the number in their host names.
"""

import json
import os
import re
import socket
from collections import defaultdict
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from mitmproxy import ctx, http, io
from mitmproxy.addons.savehar import SaveHar

flows_by_visit: defaultdict[str, list[http.HTTPFlow]] = defaultdict(list)


def resolve(host: str, port: int, *_: Any, **__: Any) -> list[Any]:
    """Takes the place of the system's resolver."""
    hosts = json.loads(os.environ["HOSTS"])
    local_port = next(local for pattern, local in hosts if fnmatch(f"{host}:{port}", pattern))
    if local_port is None:
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", ("127.0.0.1", local_port))]


def running() -> None:
    socket.getaddrinfo = resolve  # type: ignore[assignment]
    _, port = ctx.master.addons.get("proxyserver").listen_addrs()[0]  # type: ignore[no-untyped-call]
    print(port, flush=True)


def requestheaders(flow: http.HTTPFlow) -> None:
    if number := re.search(r"\.(?:shop|partner)(\d+)\.", flow.request.pretty_host):
        flows_by_visit[number[1]].append(flow)


def done() -> None:
    for number, flows in flows_by_visit.items():
        path = Path(os.environ["FOLDER"], number)
        path.with_suffix(".har").write_text(json.dumps(SaveHar().make_har(flows), indent=4))
        with path.with_suffix(".flows").open("wb") as file:
            writer = io.FlowWriter(file)  # type: ignore[no-untyped-call]
            for flow in flows:
                writer.add(flow)
