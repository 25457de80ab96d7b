"""Validate the OpenAPI document on standard input, and each JSON body of a HAR against its schema there.

    check_openapi.py CAPTURE.har

Fails at the first fault. Otherwise prints how many bodies it validated.
"""

import base64
import json
import re
import sys
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, FormatChecker
from openapi_spec_validator import validate

PARAMETER = re.compile(r"\{[^}]*\}")
JSON_MEDIA_TYPE = re.compile(r"application/(.*\+)?json")


def is_on_server(document, url):
    """Tell whether the split `url` has the host and port of the document's server."""
    if not document["servers"]:
        return False
    server_url = urlsplit(document["servers"][0]["url"])
    without_userinfo = url.netloc.split("@")[-1]
    return without_userinfo == server_url.netloc


def matches_template(template, path):
    """Tell whether `path` fits `template`, as `/books/7` fits `/books/{id}`."""
    literals = [re.escape(literal) for literal in PARAMETER.split(template)]
    return re.fullmatch("[^/]+".join(literals), path) is not None


def literals_first(template):
    """Return a sort key that puts `/books/new` before `/books/{id}`, as a router would."""
    return ["{" in segment for segment in template.split("/")]


def find_operation(document, request):
    """Return the operation that describes a HAR request, or None."""
    url = urlsplit(request["url"])
    if not is_on_server(document, url):
        return None
    method = request["method"].lower()
    for template in sorted(document["paths"], key=literals_first):
        operations = document["paths"][template]
        if matches_template(template, url.path) and method in operations:
            return operations[method]
    return None


def validate_body(document, description, body):
    """Validate a HAR body against `description`, an OpenAPI request body or response.

    Returns False, and checks nothing, if the body is empty or is not JSON.
    """
    content_type = body.get("mimeType") or ""
    media_type = content_type.split(";")[0].strip().lower()
    if not body.get("text") or not JSON_MEDIA_TYPE.fullmatch(media_type):
        return False
    try:
        text = base64.b64decode(body["text"]) if body.get("encoding") else body["text"]
        value = json.loads(text)
    except ValueError:
        return False
    # The schema's references start at its own root, so it needs the components there.
    schema = {**description["content"][media_type]["schema"], "components": document["components"]}
    Draft202012Validator(schema, format_checker=FormatChecker()).validate(value)
    return True


def main():
    document = json.load(sys.stdin)
    validate(document)
    with open(sys.argv[1], encoding="utf-8-sig") as capture:
        entries = json.load(capture)["log"]["entries"]

    body_count = 0
    for entry in entries:
        request = entry["request"]
        response = entry["response"]
        operation = find_operation(document, request)
        if not operation:
            continue
        if validate_body(document, operation.get("requestBody"), request.get("postData") or {}):
            body_count += 1
        if validate_body(document, operation["responses"].get(str(response["status"])), response["content"]):
            body_count += 1
    print(body_count)


if __name__ == "__main__":
    main()
