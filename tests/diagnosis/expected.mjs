// What `diagnose` is to say for each reason of the browser's, and where a recorder keeps too little for that.

/** By the browser's reason: the rule, and what its message says. */
export const FINDINGS = {
  "cors:MissingAllowOriginHeader": ["cors-blocked", /The answer has no Access-Control-Allow-Origin/],
  "cors:AllowOriginMismatch": ["cors-blocked", /Access-Control-Allow-Origin .* is not exactly/],
  "cors:MultipleAllowOriginValues": ["cors-blocked", /several values of Access-Control-Allow-Origin/],
  "cors:WildcardOriginNotAllowed": ["cors-blocked", /wildcard .* credentials/],
  "cors:InvalidAllowCredentials": ["cors-blocked", /Access-Control-Allow-Credentials/],
  "cors:PreflightMissingAllowOriginHeader": ["cors-blocked", /preflight .* no Access-Control-Allow-Origin/],
  "cors:PreflightInvalidStatus": ["cors-blocked", /preflight .* status 401/],
  "cors:PreflightDisallowedRedirect": ["cors-blocked", /preflight .* redirect/],
  "cors:MethodDisallowedByPreflightResponse": ["cors-blocked", /Access-Control-Allow-Methods/],
  "cors:HeaderDisallowedByPreflightResponse": ["cors-blocked", /Access-Control-Allow-Headers/],
  "set-cookie:SameSiteNoneInsecure": ["cookie-rejected", /SameSite=None without Secure/],
  "set-cookie:InvalidDomain": ["cookie-rejected", /Its Domain/],
  "set-cookie:InvalidPrefix": ["cookie-rejected", /prefix/],
  "set-cookie:NameValuePairExceedsMaxSize": ["cookie-rejected", /too large/],
  "set-cookie:SecureOnly": ["cookie-rejected", /Secure, and was set over plain http/],
  "set-cookie:SameSiteLax": ["cookie-rejected", /SameSite=Lax, and was set .* another site/],
  "set-cookie:UserPreferences": ["cookie-rejected", /third-party cookies/],
  "cookie:NotOnPath": ["cookie-not-sent", /Its Path/],
  "cookie:DomainMismatch": ["cookie-not-sent", /Domain/],
  "cookie:SecureOnly": ["cookie-not-sent", /Secure, and the call went over plain http/],
  "cookie:SameSiteLax": ["cookie-not-sent", /SameSite=Lax, and the call came from another site/],
  "cookie:SameSiteStrict": ["cookie-not-sent", /SameSite=Strict, and the call came from another site/],
  "cookie:gone": ["cookie-not-sent", /expired/],
  "cookie:not-asked-for": ["cookie-not-sent", /did not ask for credentials/],
  "net::ERR_TOO_MANY_REDIRECTS": ["redirect-loop", /loop/],
  "mixed-content": ["mixed-content", /blocked .* as mixed content/],
  "html-as-script": ["wrong-content", /HTML where a script/],
  "html-as-json": ["wrong-content", /HTML where JSON/],
  "net::ERR_CONNECTION_REFUSED": ["network-error", /connection was refused/],
  "net::ERR_CONNECTION_RESET": ["network-error", /connection was reset/],
  "net::ERR_NAME_NOT_RESOLVED": ["network-error", /could not be resolved/],
  "net::ERR_CERT_AUTHORITY_INVALID": ["network-error", /does not trust the issuer/],
  "net::ERR_EMPTY_RESPONSE": ["network-error", /closed the connection/],
  "sent:expired-token": ["token-expired", /expired/],
  "sent:undefined-token": ["credential-malformed", /undefined/],
  "waited-for-a-connection": ["queued", /six connections/],
  "downloaded-again": ["uncached", /app\.js/],
};

/**
 * By recorder: the cases whose cause its recording does not show, `because` of what, and what is `found` there.
 *
 * That is the `rule` of the one finding, or null for none. It is `likely` if it has to be called so.
 */
const LIMITS = {
  playwright: [
    { cases: /^cors-/, because: "it keeps no preflight, and nothing of a blocked answer", found: { rule: "cors-blocked", likely: true } },
    { cases: /^queued/, because: "it leaves the wait out of a call's time", found: null },
    { cases: /^mixed-websocket/, because: "it keeps no socket that was blocked", found: null },
    { cases: /third-party/, because: "a browser's settings are not on the wire", found: { rule: "cookie-not-sent", likely: true } },
  ],
  mitmproxy: [
    { cases: /^cors-.*credentials/, because: "a call that asks for credentials and has none looks like any other", found: null },
    { cases: /^mixed-redirect/, because: "it sees only that a redirect is not followed", found: { rule: "mixed-content", likely: true } },
    { cases: /^mixed-/, because: "blocked mixed content never leaves the browser", found: null },
    { cases: /^network-(refused|name)/, because: "it keeps no tunnel that could not be opened", found: null },
    { cases: /^network-reset/, because: "it calls a reset a closed connection", found: { rule: "network-error" } },
    { cases: /^queued/, because: "a call reaches it only after its wait", found: null },
    { cases: /third-party/, because: "a browser's settings are not on the wire", found: { rule: "cookie-not-sent", likely: true } },
  ],
  afterwire: [
    { cases: /^token-/, because: "Evidence has no facts about a token", found: { rule: "client-error" } },
    { cases: /^unsent-(expired|without)/, because: "the browser gives no verdict on a cookie that it does not weigh", found: { rule: "client-error" } },
  ],
};

/** The limit of `recorder` that applies to the case, if any does. */
export function limitOf(recorder, fault) {
  return LIMITS[recorder].find(({ cases }) => cases.test(fault.name));
}
