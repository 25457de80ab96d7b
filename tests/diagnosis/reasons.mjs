// Listens to what Chromium says of a page over the DevTools protocol, and words each complaint as a reason.
//
// A reason is `{ reason, url, detail }`, such as `cors:MethodDisallowedByPreflightResponse` for a URL, with `PUT`.
// Where the browser has a name for it, that is the name, and it `isVerdict`. The rest are read from what it reports having done.

/** What the console says of faults that no event of the network names. */
const CONSOLE_REASONS = [
  [/^Mixed Content: .* '(ws:[^']+)'/, "mixed-content"],
  [/^Failed to load module script: .* MIME type of "text\/html"/, "html-as-script"],
  [/^SyntaxError: Unexpected token '<'$/, "html-as-script"],
  [/^SyntaxError: Unexpected token '<'.* is not valid JSON/, "html-as-json"],
];

/** Matches the reasons that are in the browser's own words. */
const VERDICT = /^(net::|cors:|mixed-content|(set-)?cookie:[A-Z])/;

/** A request that was held back until this many others had been answered has waited for a connection. */
const CONNECTIONS = 6;

const EVENTS = [
  "Network.requestWillBeSent",
  "Network.requestWillBeSentExtraInfo",
  "Network.responseReceived",
  "Network.responseReceivedExtraInfo",
  "Network.loadingFinished",
  "Network.loadingFailed",
  "Log.entryAdded",
  "Runtime.exceptionThrown",
  "Runtime.consoleAPICalled",
];

/** Begins to listen to `page`. Returns a function that gives the reasons so far. */
export async function listenTo(page) {
  const session = await page.context().newCDPSession(page);
  const events = Object.fromEntries(EVENTS.map((name) => [name, []]));
  for (const name of EVENTS) session.on(name, (event) => events[name].push(event));
  await Promise.all(["Network", "Log", "Runtime"].map((domain) => session.send(`${domain}.enable`)));

  return async () => {
    const jar = await page.context().cookies();
    const urls = new Map(events["Network.requestWillBeSent"].map(({ requestId, request }) => [requestId, request.url]));
    const found = [...failures(events), ...cookies(events, jar), ...tokens(events), ...slowness(events), ...consoleLines(events)];
    return found.map(({ requestId, ...given }) => ({ url: urls.get(requestId), isVerdict: VERDICT.test(given.reason), ...given }));
  };
}

function* failures(events) {
  const preflights = events["Network.requestWillBeSent"].filter(({ initiator }) => initiator.type === "preflight");
  for (const { requestId, corsErrorStatus, blockedReason, errorText, canceled } of events["Network.loadingFailed"]) {
    // The call that a preflight was for fails with it. So does one whose redirect is blocked, as cancelled.
    if (canceled || preflights.some((preflight) => preflight.requestId === requestId)) continue;
    if (corsErrorStatus) yield { requestId, reason: `cors:${corsErrorStatus.corsError}`, detail: corsErrorStatus.failedParameter };
    else yield { requestId, reason: blockedReason ?? errorText };
  }
}

function* cookies(events, jar) {
  const accepted = [];
  for (const { requestId, blockedCookies, headers } of events["Network.responseReceivedExtraInfo"]) {
    for (const { blockedReasons, cookieLine } of blockedCookies) {
      for (const name of blockedReasons) yield { requestId, reason: `set-cookie:${cookieReason(name)}`, detail: cookieLine.split("=")[0] };
    }
    if (headers["set-cookie"] && blockedCookies.length === 0) accepted.push(headers["set-cookie"].split("=")[0]);
  }

  // Keeping a cookie back is a browser's daily work. It is a reason only where the server then refuses the request.
  const refused = events["Network.responseReceivedExtraInfo"].filter(({ statusCode }) => statusCode === 401);
  for (const { requestId, associatedCookies } of events["Network.requestWillBeSentExtraInfo"]) {
    if (!refused.some((response) => response.requestId === requestId)) continue;
    for (const detail of accepted) {
      const considered = associatedCookies.find(({ cookie }) => cookie.name === detail);
      for (const name of considered?.blockedReasons ?? []) yield { requestId, reason: `cookie:${cookieReason(name)}`, detail };
      if (considered) continue;
      const isInJar = jar.some(({ name }) => name === detail);
      yield { requestId, reason: isInJar ? "cookie:not-asked-for" : "cookie:gone", detail };
    }
  }
}

/** Releases of Chromium differ in whether `SameSiteLax` is `SchemefulSameSiteLax`. */
export function cookieReason(name) {
  return name.replace("Schemeful", "");
}

function* tokens(events) {
  for (const { requestId, request, wallTime } of events["Network.requestWillBeSent"]) {
    const token = request.headers.authorization?.replace("Bearer ", "");
    if (token === "undefined") yield { requestId, reason: "sent:undefined-token" };
    const claims = token?.split(".")[1];
    if (claims && JSON.parse(Buffer.from(claims, "base64url")).exp < wallTime) yield { requestId, reason: "sent:expired-token" };
  }
}

function* slowness(events) {
  const downloaded = new Set();
  const timings = events["Network.responseReceived"].flatMap(({ response }) => response.timing ?? []);
  const answers = timings.map((timing) => timing.requestTime + timing.receiveHeadersEnd / 1000);
  for (const { requestId, response, type } of events["Network.responseReceived"]) {
    const { timestamp } = events["Network.requestWillBeSent"].findLast((event) => event.requestId === requestId);
    const { timing, connectionReused, url } = response;
    if (type === "Fetch") {
      const sent = timing.requestTime + timing.sendStart / 1000;
      const answeredMeanwhile = answers.filter((time) => time > timestamp && time <= sent);
      if (connectionReused && answeredMeanwhile.length >= CONNECTIONS) yield { requestId, reason: "waited-for-a-connection" };
    }
    const end = events["Network.loadingFinished"].find((event) => event.requestId === requestId);
    if (type !== "Script" || !end?.encodedDataLength) continue;
    if (downloaded.has(url)) yield { requestId, reason: "downloaded-again" };
    downloaded.add(url);
  }
}

function* consoleLines(events) {
  const lines = [
    ...events["Log.entryAdded"].map(({ entry }) => [entry.text, entry.url]),
    ...events["Runtime.exceptionThrown"].map(({ exceptionDetails }) => [exceptionDetails.exception?.description, exceptionDetails.url]),
    ...events["Runtime.consoleAPICalled"].map(({ args }) => [args[0].value, events["Network.requestWillBeSent"].at(-1).request.url]),
  ];
  for (const [text, url] of lines) {
    for (const [pattern, reason] of CONSOLE_REASONS) {
      const match = text?.match(pattern);
      if (match) yield { reason, url: match[1] ?? url };
    }
  }
}
