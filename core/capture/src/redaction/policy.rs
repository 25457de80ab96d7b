//! What a caller can ask the gate to do with transport credentials. No policy applies to declared
//! values, which are always excluded.

use afterwire_base::prelude::*;

/// What becomes of a transport credential.
#[derive(Clone, Copy, Default)]
pub enum Policy<'p> {
    /// It is left out, and its place is marked.
    #[default]
    Exclude,
    /// It is shown.
    Reveal,
    /// It is replaced with what the function returns for it.
    ///
    /// The function is also given the secret in a URL's userinfo, so that it can learn it. The
    /// userinfo is cut out whatever the function returns.
    Substitute(Substitute<'p>),
}

/// Takes a credential and its role, and returns the text that is to stand in its place.
pub type Substitute<'s> = &'s dyn Fn(&str, Role<'_>) -> String;

/// What a credential is.
#[derive(Clone, Copy)]
pub enum Role<'r> {
    /// What follows the scheme in an authorization header.
    Authorization,
    /// The value of the cookie of that name.
    Cookie(&'r str),
    /// The password in a URL.
    Userinfo,
    /// Any other credential, such as a QUIC token.
    Other,
}
