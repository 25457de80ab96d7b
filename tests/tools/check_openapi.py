"""Validate the OpenAPI document on standard input, and each JSON body of a HAR against its schema there.

    check_openapi.py CAPTURE.har

Prints how many bodies it validated.
"""

import base64
import json
import re
import sys
from urllib.parse import urlsplit

from jsonschema import Draft202012Validator, FormatChecker
from openapi_spec_validator import validate


def operation_of(document, request):
    """Find the operation as a router would: a literal segment before a parameter."""
    url = urlsplit(request["url"])
    if not document["servers"] or url.netloc.split("@")[-1] != urlsplit(document["servers"][0]["url"]).netloc:
        return None
    for template in sorted(document["paths"], key=lambda path: ["{" in part for part in path.split("/")]):
        pattern = "[^/]+".join(map(re.escape, re.split(r"\{[^}]*\}", template)))
        if re.fullmatch(pattern, url.path) and request["method"].lower() in document["paths"][template]:
            return document["paths"][template][request["method"].lower()]
    return None


def check(document, described, body):
    essence = (body.get("mimeType") or "").split(";")[0].strip().lower()
    if not body.get("text") or not re.fullmatch(r"application/(.*\+)?json", essence):
        return 0
    try:
        sample = json.loads(base64.b64decode(body["text"]) if body.get("encoding") else body["text"])
    except ValueError:
        return 0
    schema = {**described["content"][essence]["schema"], "components": document["components"]}
    Draft202012Validator(schema, format_checker=FormatChecker()).validate(sample)
    return 1


def main():
    document, count = json.load(sys.stdin), 0
    validate(document)
    with open(sys.argv[1], encoding="utf-8-sig") as capture:
        entries = json.load(capture)["log"]["entries"]
    for entry in entries:
        request, response = entry["request"], entry["response"]
        if operation := operation_of(document, request):
            count += check(document, operation.get("requestBody"), request.get("postData") or {})
            count += check(document, operation["responses"].get(str(response["status"])), response["content"])
    print(count)


if __name__ == "__main__":
    main()
