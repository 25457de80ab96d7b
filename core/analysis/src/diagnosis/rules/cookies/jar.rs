//! The cookies that servers have set so far, without their values, and those that a browser dropped.

use alloc::collections::{BTreeMap, BTreeSet};

use afterwire_base::prelude::*;
use afterwire_base::tree::Value;
use afterwire_capture::redaction::facts::{Blank, Carrier, CookieAttributes, CredentialFacts};

use super::Key;
use super::obstacle::{Obstacle, Scope};
use crate::diagnosis::context::Context;
use crate::diagnosis::observed::Observed;
use crate::diagnosis::sites::site;

/// How many cookies are kept for one site, as in Chrome. The oldest goes first.
const COOKIES_PER_SITE: usize = 180;

/// For how many sites cookies are kept, and how many dropped values are watched.
const SITES: usize = 2000;

/// Parts of the names of cookies that say who the user is.
const SESSION_WORDS: &[&str] = &[
    "sess", "sid", "auth", "token", "jwt", "login", "sso", "identity", "access",
];

/// Parts of the names of cookies that tie a request to an earlier one, against forgery.
const PROOF_WORDS: &[&str] = &[
    "csrf",
    "xsrf",
    "antiforgery",
    "state",
    "nonce",
    "correlation",
    "verifi",
    "pkce",
];

#[derive(Default)]
pub struct Jar {
    by_site: BTreeMap<String, Vec<Cookie>>,
    /// Cookies that a browser should drop, by the first record with their value.
    rejected_values: BTreeMap<u64, Vec<Key>>,
    /// The hosts of identity providers, whose cookies are for themselves alone.
    providers: BTreeSet<String>,
}

struct Cookie {
    name: String,
    scope: Scope,
    set_by: u64,
    /// Why a browser drops it, if it does.
    rejection: Option<Obstacle>,
    role: Role,
}

/// What a cookie is for, going by its name. The likelier to be missed come last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Other,
    Proof,
    Session,
}

/// A cookie that a call lacks.
pub struct Missing {
    pub key: Key,
    /// The ordinal of the call that set it, if that is known.
    pub set_by: Option<u64>,
    /// Whether it looks like one that a server insists on.
    pub is_session: bool,
}

impl Jar {
    /// Takes in the cookies that `call` sets, and gives those that a browser drops.
    pub fn store(&mut self, call: &Observed<'_>, context: &Context) -> Vec<Key> {
        let query = call.url.query;
        let asks_provider = call.is_navigation
            && (query.contains("response_type=") || query.contains("SAMLRequest="));
        if asks_provider && self.providers.len() < SITES {
            self.providers.insert(call.origin.host.to_string());
        }
        let mut rejected = Vec::new();
        for facts in call.credentials(Carrier::SetCookie) {
            if let Some(cookie) = Cookie::from_facts(facts, call, context) {
                let is_deletion =
                    facts.blank == Some(Blank::Empty) || cookie.scope.has_expired(call);
                if let Some(key) = cookie.rejection_key().filter(|_| !is_deletion) {
                    self.watch_value(facts.first_record, &key);
                    rejected.push(key);
                }
                self.put(cookie, is_deletion);
            }
        }
        for (name, obstacle) in browser_verdicts(call, "response") {
            if !rejected.iter().any(|key| key.name == name) {
                let cookie = Cookie {
                    role: Role::from_name(&name),
                    name,
                    scope: Scope::new(&CookieAttributes::default(), call),
                    set_by: call.ordinal(),
                    rejection: Some(obstacle.into_rejection()),
                };
                rejected.extend(cookie.rejection_key());
                self.put(cookie, false);
            }
        }
        rejected
    }

    /// The cookies that a browser should have dropped, and whose very value `call` sends.
    pub fn take_rejected_but_sent(&mut self, call: &Observed<'_>) -> Vec<Key> {
        let mut sent = Vec::new();
        for facts in call.credentials(Carrier::Cookie) {
            let keys = facts
                .first_record
                .and_then(|first| self.rejected_values.get_mut(&first));
            if let Some(keys) = keys {
                sent.extend(keys.extract_if(.., |key| facts.name.as_deref() == Some(&key.name)));
            }
        }
        sent
    }

    /// The cookie whose absence best explains why `call` was turned away.
    pub fn missing_from(&self, call: &Observed<'_>, context: &Context) -> Option<Missing> {
        let cookies = self.by_site.get(site(&call.origin.host));
        let verdicts = browser_verdicts(call, "request");
        if cookies.is_none() && verdicts.is_empty() {
            return None;
        }
        let request = Request::new(call);
        let cookies = cookies.map_or(&[][..], Vec::as_slice);

        let absent = cookies
            .iter()
            .filter(|cookie| !request.sent_names.contains(&&*cookie.name));
        let from_jar = absent.filter_map(|cookie| {
            let obstacle = match &cookie.rejection {
                Some(rejection) => cookie.scope.is_meant_for(call).then(|| rejection.clone())?,
                None => cookie
                    .scope
                    .obstacle(call, context, request.sent_names.is_empty())?,
            };
            Some((cookie.role, cookie.key(obstacle), Some(cookie.set_by)))
        });
        let from_browser = verdicts.into_iter().map(|(name, obstacle)| {
            let host = call.origin.host.to_string();
            (
                Role::from_name(&name),
                Key {
                    name,
                    host,
                    obstacle,
                },
                None,
            )
        });
        let (role, key, set_by) = from_jar
            .chain(from_browser)
            .filter(|(_, key, _)| {
                !(key.obstacle.is_about_hosts() && self.providers.contains(&key.host))
            })
            .filter(|(role, key, _)| request.could_need(*role, key))
            .max_by_key(|(role, key, set_by)| {
                (
                    *role,
                    !key.obstacle.is_guess(),
                    key.obstacle.is_rejection(),
                    *set_by,
                )
            })?;
        let is_session = role != Role::Other;
        Some(Missing {
            key,
            set_by,
            is_session,
        })
    }

    fn put(&mut self, cookie: Cookie, is_deletion: bool) {
        let site = site(&cookie.scope.host);
        if self.by_site.len() >= SITES && !self.by_site.contains_key(site) {
            return;
        }
        let cookies = self.by_site.entry(site.to_owned()).or_default();
        cookies.retain(|other| {
            other.name != cookie.name || !other.scope.is_replaced_by(&cookie.scope)
        });
        if cookies.len() >= COOKIES_PER_SITE {
            cookies.remove(0);
        }
        if !is_deletion {
            cookies.push(cookie);
        }
    }

    fn watch_value(&mut self, first_record: Option<u64>, key: &Key) {
        if let Some(first_record) = first_record.filter(|_| self.rejected_values.len() < SITES) {
            let keys = self.rejected_values.entry(first_record).or_default();
            if !keys.contains(key) {
                keys.push(key.clone());
            }
        }
    }
}

/// What a call that was turned away says of who it is from.
struct Request<'c> {
    call: &'c Observed<'c>,
    sent_names: Vec<&'c str>,
    has_authorization: bool,
    has_session: bool,
}

impl<'c> Request<'c> {
    fn new(call: &'c Observed<'c>) -> Self {
        let sent_names = call.sent_cookie_names();
        Self {
            call,
            has_authorization: call.sends_key(),
            has_session: sent_names.iter().any(|name| is_session_name(name)),
            sent_names,
        }
    }

    /// Whether the call could have been turned away for want of that cookie.
    fn could_need(&self, role: Role, key: &Key) -> bool {
        match role {
            Role::Session => self.could_need_session(key),
            // A missing proof gives 400 or 403. A 401 is about who the user is.
            Role::Proof => self.call.status() != Some(401) && !key.obstacle.may_be_by_design(),
            Role::Other => self.could_need_any(key),
        }
    }

    fn could_need_session(&self, key: &Key) -> bool {
        let call = self.call;
        // A wrong password needs no cookie to explain it.
        let is_attempt = call.is_about_signing_in() && !call.row.is_redirect();
        // If other cookies came and nothing kept this one back, a script has removed it, as on signing out.
        let was_removed = key.obstacle == Obstacle::Unknown && !self.sent_names.is_empty();
        if self.has_authorization || is_attempt || was_removed {
            return false;
        }
        let is_plain_fault = !key.obstacle.may_be_by_design();
        if call.is_denied() || call.row.is_redirect() {
            // `refresh_token; Path=/refresh` is kept from other paths on purpose.
            let is_for_refresh = key.name.to_ascii_lowercase().contains("refresh");
            is_plain_fault || !self.has_session && !is_for_refresh
        } else {
            // A 400 has many causes.
            is_plain_fault && !self.has_session
        }
    }

    /// A cookie such as `cart` counts only if the call has nothing else to be known by.
    fn could_need_any(&self, key: &Key) -> bool {
        let call = self.call;
        if self.has_authorization || !self.sent_names.is_empty() {
            return false;
        }
        let is_for_other_host = key.obstacle.is_about_hosts();
        let is_refused = call.is_denied() && !call.is_about_signing_in();
        call.row.is_redirect() || is_refused && !is_for_other_host && !key.obstacle.is_guess()
    }
}

impl Cookie {
    /// `None` if its name or its attributes are unknown.
    fn from_facts(
        facts: &CredentialFacts<'_>,
        call: &Observed<'_>,
        context: &Context,
    ) -> Option<Self> {
        let name = facts.name.as_deref()?;
        let attributes = facts.attributes.as_ref()?;
        let role = match Role::from_name(name) {
            // A session's cookie is kept from scripts. So is a load balancer's, but that comes with any answer.
            Role::Other
                if attributes.http_only
                    && (call.method == "POST" || call.is_about_signing_in()) =>
            {
                Role::Session
            }
            role => role,
        };
        let rejection = Obstacle::to_storing(name, attributes, call, context);
        Some(Self {
            name: name.to_owned(),
            scope: Scope::new(attributes, call),
            set_by: call.ordinal(),
            rejection: rejection.filter(|_| call.may_be_from_browser()),
            role,
        })
    }

    fn key(&self, obstacle: Obstacle) -> Key {
        Key {
            name: self.name.clone(),
            host: self.scope.host.clone(),
            obstacle,
        }
    }

    fn rejection_key(&self) -> Option<Key> {
        Some(self.key(self.rejection.clone()?))
    }
}

impl Role {
    fn from_name(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let has_any = |words: &[&str]| words.iter().any(|word| name.contains(word));
        if has_any(PROOF_WORDS) {
            Self::Proof
        } else if has_any(SESSION_WORDS) {
            Self::Session
        } else {
            Self::Other
        }
    }
}

/// Whether a cookie of that name likely says who the user is.
pub fn is_session_name(name: &str) -> bool {
    Role::from_name(name) == Role::Session
}

/// The cookies that the browser itself said it blocked in that message, as our recorder keeps them.
fn browser_verdicts(call: &Observed<'_>, side: &str) -> Vec<(String, Obstacle)> {
    let verdict = |blocked: &Value<'_>| {
        let reason = blocked.get("reasons").items().first()?.text()?;
        Some((
            blocked.get("name").text()?.into_owned(),
            Obstacle::from_browser(&reason),
        ))
    };
    let blocked = call.record.reported.get(side).get("_blockedCookies");
    blocked.items().iter().filter_map(verdict).collect()
}
