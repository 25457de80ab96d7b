//! Redacts one value that is known to hold a credential: a secret, a header's value or a cookie.
//!
//! The value goes in, and a mark to put in its place comes out, or `None` if there is nothing to
//! change. The original is never modified.

use core::cell::RefCell;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Reason, Redacted, Value};

use super::Gate;
use super::policy::{Policy, Role, Substitute};
use super::secrets::{self, Span};
use super::userinfo::{self, Ambiguous};
use crate::positions::HeaderKind;

/// Applies a gate's policy to the values of one record.
pub(super) struct Redactor<'g, 'a> {
    pub gate: &'g Gate<'g>,
    /// The record's arena, which holds the marks and the edited copies.
    pub arena: &'a Arena,
    /// The marks of the bodies that were excluded because they could not be checked.
    pub unchecked_bodies: RefCell<Vec<&'a Redacted<'a>>>,
}

/// An edited copy of a value, or `None` if the value can stay as it is.
pub(super) type Edit<'a> = Option<Value<'a>>;

impl<'g, 'a> Redactor<'g, 'a> {
    pub(super) fn new(gate: &'g Gate<'g>, arena: &'a Arena) -> Self {
        Self {
            gate,
            arena,
            unchecked_bodies: RefCell::default(),
        }
    }

    /// Redacts a header's value, or each of a list of them.
    ///
    /// A credential header, such as `Cookie`, loses its value. Any other, such as `Location`, loses
    /// only its userinfo.
    pub(super) fn redact_header_value(&self, header: HeaderKind, value: Value<'a>) -> Edit<'a> {
        if matches!(value, Value::Array(_)) {
            return value.edit_items(self.arena, |item| self.redact_header_value(header, item));
        }
        if value.is_redacted() {
            return None;
        }
        let Some(text) = value.text() else {
            // A number or an object has no userinfo, but can still be a credential.
            return if header.is_credential() {
                self.redact_secret(value)
            } else {
                None
            };
        };

        if header.is_credential() {
            let credential = secrets::describe(header, &text, self.arena);
            let mark = self.credential_mark(value, || secrets::find(header, &text));
            return Some(Redacted { credential, ..mark }.into_value(self.arena));
        }
        match userinfo::find(header, &text) {
            Ok(spans) => self.cut_userinfo(value, &text, &spans),
            Err(Ambiguous) => self.redact_secret(value),
        }
    }

    /// Redacts the value of a parsed cookie, such as `{"name": "id", "value": "7"}`, or of each in
    /// a list.
    pub(super) fn redact_cookies(&self, cookies: Value<'a>) -> Edit<'a> {
        match cookies {
            Value::Array(_) => cookies.edit_items(self.arena, |item| self.redact_cookies(item)),
            Value::Object(members) if members.iter().any(|member| member.is("value")) => self
                .edit_member_values(cookies, |member| {
                    if !member.is("value") {
                        return None;
                    }
                    let name = cookies.get("name").text().unwrap_or_default();
                    self.redact_secret_as(member.value, Role::Cookie(&name))
                }),
            // Without `value` there is no telling which member holds the secret.
            Value::Object(_) => {
                self.edit_member_values(cookies, |member| self.redact_secret(member.value))
            }
            _ => self.redact_secret(cookies),
        }
    }

    /// Redacts a value that is secret as a whole, whatever its type.
    pub(super) fn redact_secret(&self, secret: Value<'a>) -> Edit<'a> {
        self.redact_secret_as(secret, Role::Other)
    }

    /// Redacts a value that is secret as a whole. A substituting policy is told its `role`.
    fn redact_secret_as(&self, secret: Value<'a>, role: Role<'_>) -> Edit<'a> {
        if secret.is_null() || secret.is_redacted() {
            return None;
        }
        let whole_text = || match secret.text() {
            Some(text) if !text.is_empty() => {
                let range = 0..text.len();
                vec![Span { range, role }]
            }
            _ => Vec::new(),
        };
        Some(
            self.credential_mark(secret, whole_text)
                .into_value(self.arena),
        )
    }

    /// The mark that takes the place of a credential.
    ///
    /// Under a substituting policy, the mark keeps the text of `value` with each secret replaced.
    /// Only then is `find_secrets` called.
    pub(super) fn credential_mark<'t>(
        &self,
        value: Value<'a>,
        find_secrets: impl FnOnce() -> Vec<Span<'t>>,
    ) -> Redacted<'a> {
        let mut mark = Redacted::whole(value, Reason::TransportCredential);
        if let Policy::Substitute(substitute) = self.gate.policy
            && let Some(text) = value.text()
        {
            mark.remains = Some(self.replace_spans(&text, &find_secrets(), substitute));
        }
        mark
    }

    /// Cuts the userinfo at `spans` out of `text`, which is the text of `value`. The rest keeps its
    /// spelling: `https://me:pw@Host/a` becomes `https://Host/a`.
    pub(super) fn cut_userinfo(
        &self,
        value: Value<'a>,
        text: &str,
        spans: &[Span<'_>],
    ) -> Edit<'a> {
        if spans.is_empty() {
            return None;
        }
        // The gate excludes the whole field afterwards. Cutting now could hide the declared value
        // from it.
        if self.gate.declared.is_in(text) {
            return None;
        }

        let remains = self.replace_spans(text, spans, &|userinfo, role| {
            if let Policy::Substitute(substitute) = self.gate.policy {
                report_userinfo(userinfo, role, substitute);
            }
            String::new()
        });
        let mark = Redacted {
            remains: Some(remains),
            is_cut: true,
            ..Redacted::whole(value, Reason::TransportCredential)
        };
        Some(mark.into_value(self.arena))
    }

    /// A copy of `text` with each span replaced. The spans must be in order, and not overlap.
    fn replace_spans(&self, text: &str, spans: &[Span<'_>], replace: Substitute<'_>) -> &'a str {
        let mut output = String::new();
        let mut copied_to = 0;
        for Span { range, role } in spans {
            output.push_str(&text[copied_to..range.start]);
            output.push_str(&replace(&text[range.clone()], *role));
            copied_to = range.end;
        }
        output.push_str(&text[copied_to..]);
        self.arena.alloc_str(&output)
    }

    /// A copy of `object` in which each member has the value that `edit` returns for it, if any.
    pub(super) fn edit_member_values(
        &self,
        object: Value<'a>,
        mut edit: impl FnMut(Member<'a>) -> Edit<'a>,
    ) -> Edit<'a> {
        object.edit_members(self.arena, |member| {
            let value = edit(member)?;
            Some(Member { value, ..member })
        })
    }
}

/// Gives the secret in `user:password@` to `substitute`, so that it can look for copies elsewhere.
/// The replacement that it returns is not used.
fn report_userinfo(userinfo: &str, role: Role<'_>, substitute: Substitute<'_>) {
    let userinfo = userinfo.trim_end_matches('@');
    match userinfo.split_once(':') {
        Some((_, password)) if !password.is_empty() => substitute(password, role),
        // A name with no password is often a token.
        _ => substitute(userinfo.trim_end_matches(':'), Role::Other),
    };
}
