// Searches a HAR for known values, however they are encoded. It knows nothing of Afterwire.

/** How many encodings may be wrapped around a value, and it still be found. */
const MAX_DEPTH = 4;

/** A shorter part of a compound value, such as a version or a time, is no secret by itself. */
const MIN_PART_LENGTH = 16;

const NAMED_REFERENCES = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
const ESCAPED_CONTROLS = { n: "\n", r: "\r", t: "\t" };

/** A text's UTF-8, one character for each byte. All searching is in this form, since decoded data need not be text. */
function bytesOf(text) {
  return Buffer.from(text).toString("latin1");
}

function characterOf(code) {
  return code <= 0x10ffff ? bytesOf(String.fromCodePoint(code)) : "";
}

function withoutPercents(data) {
  return data.replace(/%([0-9a-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

function withoutBackslashes(data) {
  return data.replace(/\\(?:u([0-9a-f]{4})|x([0-9a-f]{2})|(.))/gis, (_, four, two, other) =>
    other ? (ESCAPED_CONTROLS[other] ?? other) : characterOf(Number.parseInt(four ?? two, 16)),
  );
}

function withoutReferences(data) {
  return data.replace(/&(?:#(\d+)|#x([0-9a-f]+)|([a-z]+));/gi, (whole, decimal, hex, name) =>
    name ? (NAMED_REFERENCES[name] ?? whole) : characterOf(decimal ? Number(decimal) : Number.parseInt(hex, 16)),
  );
}

/** Decodes each run of digits from each start within a group, since other text may lead into it. */
function* decodedRuns(data, pattern, encoding, groupLength) {
  for (const [run] of data.matchAll(pattern)) {
    for (let start = 0; start < groupLength; start++) yield Buffer.from(run.slice(start), encoding).toString("latin1");
  }
}

/** What `data` becomes with one encoding taken off. */
function* decodings(data) {
  yield withoutPercents(data);
  yield withoutPercents(data.replaceAll("+", " "));
  yield withoutBackslashes(data);
  yield withoutReferences(data);
  // Node reads both alphabets of base64.
  yield* decodedRuns(data, /[\w+/-]{12,}/g, "base64", 4);
  yield* decodedRuns(data, /[0-9a-f]{16,}/gi, "hex", 2);
}

/** `text`, and all that it becomes with up to MAX_DEPTH encodings taken off. */
function readingsOf(text) {
  const readings = new Set([bytesOf(text)]);
  let newest = [...readings];
  for (let depth = 0; depth < MAX_DEPTH; depth++) {
    newest = [...new Set(newest.flatMap((reading) => [...decodings(reading)]))].filter(
      (reading) => !readings.has(reading),
    );
    for (const reading of newest) readings.add(reading);
  }
  return [...readings];
}

/** Each string of a JSON value, be it a member's name, with its place. */
function* stringsOf(value, place) {
  if (typeof value !== "object" || value === null) return yield [place, String(value)];
  for (const [name, member] of Object.entries(value)) {
    yield [place, name];
    yield* stringsOf(member, `${place}/${name}`);
  }
}

/** Whether this is the first part of a JWT, which names an algorithm and is the same for all users. */
function isJwtHeader(part) {
  return /^\{.*"alg":/.test(Buffer.from(part, "base64").toString());
}

/** A value, and the parts of it that are secret by themselves: `s%3AID.SIGNATURE` has the id and the signature. */
function formsOf({ name, value }) {
  const plain = withoutPercents(bytesOf(value));
  const parts = plain.split(/[.|:"]/).filter((part) => part.length >= MIN_PART_LENGTH);
  // Tornado signs a cookie's name into its value.
  return [bytesOf(value), plain, ...parts.filter((part) => !isJwtHeader(part) && !name.includes(part))];
}

/** The `known` values, each `{ name, value }`, that are in `har` whole or in part. Each comes with its `places`. */
export function search(har, known) {
  const placesOfText = new Map();
  for (const [place, text] of stringsOf(har, "")) {
    if (!placesOfText.has(text)) placesOfText.set(text, []);
    placesOfText.get(text).push(place);
  }
  const haystacks = [...placesOfText].map(([text, places]) => ({ data: readingsOf(text).join("\0"), places }));

  const results = known.map((secret) => {
    const forms = formsOf(secret);
    const hits = haystacks.filter(({ data }) => forms.some((form) => data.includes(form)));
    return { ...secret, places: hits.flatMap((hit) => hit.places) };
  });
  return results.filter((result) => result.places.length > 0);
}
