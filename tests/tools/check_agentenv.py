"""Drive a stand-in for fixtures/library with the AgentEnv protocol's own client.

    check_agentenv.py URL

Prints the name in its card.
"""

import asyncio
import base64
import json
import sys

import httpx
from agentenv_protocol import client
from agentenv_protocol.types import DataPart, EnvironmentCard, FilePart, FileWithBytes, FileWithUri, TextPart


async def state(url):
    [part] = (await client.get_data(url)).parts
    return part.data


async def refusal(url, *parts):
    try:
        await client.add_data(url, list(parts))
    except RuntimeError as error:
        return str(error)
    raise AssertionError("the parts were taken")


async def main(url):
    card = await client.get_card(url)
    assert client.mcp_path(card) == "/mcp" and client.find_tool(card, "post_books")
    assert [own["part"] for own in client.intake_declaration(card)["add"]] == ["data", "file"]

    initial = await state(url)
    one = {"rea_state": {**initial["rea_state"], "entities": initial["rea_state"]["entities"][:1]}}
    await client.add_data(url, [DataPart(data=one)])
    assert await state(url) == one and httpx.get(f"{url}/api/books/").json()["count"] == 0

    assert "/rea_state/version" in await refusal(url, DataPart(data={"rea_state": {"version": 2}}))
    assert "no URL is ever fetched" in await refusal(url, FilePart(file=FileWithUri(uri=f"{url}/api/books/1/")))
    assert "/params/parts/0" in await refusal(url, TextPart(text="{}"))
    assert "exactly one" in await refusal(url, DataPart(data=one), DataPart(data=one))
    assert await state(url) == one and len(httpx.get(f"{url}/_afterwire/requests").json()["requests"]) == 1
    for body, code in [("{", -32700), ("[]", -32600), ('{"id": 1, "method": "data/drop"}', -32601)]:
        assert httpx.post(f"{url}/agentenv", content=body).json()["error"]["code"] == code

    encoded = base64.b64encode(json.dumps(initial).encode()).decode()
    await client.add_data(url, [FilePart(file=FileWithBytes(bytes=encoded))])
    assert await state(url) == initial
    httpx.delete(f"{url}/api/books/1/")
    await client.reset_data(url)
    assert await state(url) == initial
    print(EnvironmentCard.model_validate(card).name)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
