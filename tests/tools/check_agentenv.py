"""Drive a stand-in for fixtures/library with the AgentEnv protocol's own client.

    check_agentenv.py URL

Fails at the first wrong answer. Otherwise prints the name in the stand-in's card.
"""

import asyncio
import base64
import json
import sys

import httpx
from agentenv_protocol import client
from agentenv_protocol.types import DataPart, EnvironmentCard, FilePart, FileWithBytes, FileWithUri, TextPart

# JSON-RPC's error codes.
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601


async def get_state(url):
    """Return the stand-in's state document."""
    response = await client.get_data(url)
    [part] = response.parts
    return part.data


async def refusal_message(url, *parts):
    """Offer `parts` as the new state, and return the message with which they are refused."""
    try:
        await client.add_data(url, list(parts))
    except RuntimeError as error:
        return str(error)
    raise AssertionError("the parts were taken")


def check_card(card):
    """The card names the MCP server, its tools, and the kinds of part that can carry a state."""
    assert client.mcp_path(card) == "/mcp"
    assert client.find_tool(card, "post_books")
    intakes = client.intake_declaration(card)["add"]
    assert [intake["part"] for intake in intakes] == ["data", "file"]


async def check_refusals(url, valid_state):
    """Anything but one part with a valid state document is refused with the reason."""
    of_other_version = DataPart(data={"rea_state": {"version": 2}})
    assert "/rea_state/version" in await refusal_message(url, of_other_version)

    link = FilePart(file=FileWithUri(uri=f"{url}/api/books/1/"))
    assert "no URL is ever fetched" in await refusal_message(url, link)

    assert "/params/parts/0" in await refusal_message(url, TextPart(text="{}"))
    assert "exactly one" in await refusal_message(url, DataPart(data=valid_state), DataPart(data=valid_state))


def check_malformed_requests(url):
    """Each gets JSON-RPC's own code for what is wrong with it."""
    for body, code in [
        ("{", PARSE_ERROR),
        ("[]", INVALID_REQUEST),
        ('{"id": 1, "method": "data/drop"}', METHOD_NOT_FOUND),
    ]:
        response = httpx.post(f"{url}/agentenv", content=body)
        assert response.json()["error"]["code"] == code


async def main(url):
    card = await client.get_card(url)
    check_card(card)

    # A data part replaces the state. The first entity is not a book.
    initial_state = await get_state(url)
    first_entity = initial_state["rea_state"]["entities"][0]
    small_state = {"rea_state": {**initial_state["rea_state"], "entities": [first_entity]}}
    await client.add_data(url, [DataPart(data=small_state)])
    assert await get_state(url) == small_state
    assert httpx.get(f"{url}/api/books/").json()["count"] == 0

    await check_refusals(url, small_state)
    assert await get_state(url) == small_state
    # The journal has only the listing of books above, so the link was not fetched.
    journal = httpx.get(f"{url}/_afterwire/requests").json()
    assert len(journal["requests"]) == 1

    check_malformed_requests(url)

    # A file part with its bytes replaces the state too.
    encoded_state = base64.b64encode(json.dumps(initial_state).encode()).decode()
    await client.add_data(url, [FilePart(file=FileWithBytes(bytes=encoded_state))])
    assert await get_state(url) == initial_state

    # A reset undoes a write.
    httpx.delete(f"{url}/api/books/1/")
    await client.reset_data(url)
    assert await get_state(url) == initial_state

    print(EnvironmentCard.model_validate(card).name)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
