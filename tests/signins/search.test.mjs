// The search that judges `sanitize` must itself miss nothing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { search } from "./search.mjs";

const PASSWORD = 'Grüße & "tea"/2+2?>>';

const base64 = (text) => Buffer.from(text).toString("base64");
const base64url = (text) => Buffer.from(text).toString("base64url");

function finds(text, value) {
  return search({ text }, [{ name: "secret", value }]).length === 1;
}

const ENCODINGS = {
  "plain text": (text) => text,
  "percent escapes": encodeURIComponent,
  "a form": (text) => String(new URLSearchParams({ text })),
  JSON: JSON.stringify,
  "JSON in ASCII": (text) => text.replace(/\W/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`),
  "named references": (text) => text.replaceAll("&", "&amp;").replaceAll('"', "&quot;"),
  "numeric references": (text) => text.replace(/\W/g, (one) => `&#${one.charCodeAt(0)};`),
  base64,
  base64url,
  hexadecimal: (text) => Buffer.from(text).toString("hex"),
};

test("a value is found in any two encodings, at each alignment", () => {
  for (const [outerName, outer] of Object.entries(ENCODINGS)) {
    for (const [innerName, inner] of Object.entries(ENCODINGS)) {
      for (const lead of ["", "a", "ab", "abc"]) {
        const wrap = (text) => lead + outer(lead + inner(lead + text));
        assert(finds(wrap(PASSWORD), PASSWORD), `${innerName} in ${outerName}, after "${lead}"`);
        assert(!finds(wrap("another text of some length"), PASSWORD));
      }
    }
  }
});

test("each long part of a signed cookie is found alone", () => {
  const cookie = "s%3AVA--0Y09hJO_KipWdzQm_kgN.%2FcLs2pQZGgD5%2F8iLXj1wr3Zjd4fYQ";
  assert(finds("VA--0Y09hJO_KipWdzQm_kgN", cookie));
  assert(finds("/cLs2pQZGgD5/8iLXj1wr3Zjd4fYQ", cookie));
});

test("a JWT's payload and signature are found alone, and its header is no secret", () => {
  const parts = ['{"alg":"HS256","typ":"JWT"}', '{"sub":"ada","exp":1}', "a signature of some length"].map(base64url);
  const found = parts.map((part) => finds(part, parts.join(".")));
  assert.deepEqual(found, [false, true, true]);
});

test("a member's name is searched, and each place is named", () => {
  const [hit] = search({ list: [{ [PASSWORD]: 1 }], text: PASSWORD }, [{ name: "secret", value: PASSWORD }]);
  assert.deepEqual(hit.places, ["/list/0", "/text"]);
});
