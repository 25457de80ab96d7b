//! What the errors of OAuth (RFC 6749), OpenID Connect and SAML 2.0 mean.

pub struct KnownError {
    codes: &'static [&'static str],
    pub meaning: &'static str,
    pub remedy: &'static str,
    /// Whether it only says that the user would have had to do something.
    pub is_about_interaction: bool,
}

const fn error(
    codes: &'static [&'static str],
    meaning: &'static str,
    remedy: &'static str,
) -> KnownError {
    KnownError {
        codes,
        meaning,
        remedy,
        is_about_interaction: false,
    }
}

const KNOWN_ERRORS: &[KnownError] = &[
    error(
        &["access_denied", "RequestDenied"],
        "The user declined, or a policy of the provider does not let this user into the application.",
        "Check at the provider that the user is assigned to the application, and may consent to it.",
    ),
    error(
        &["invalid_grant", "bad_verification_code", "expired_token"],
        "The code, the refresh token or the password is wrong, expired, revoked or used already.",
        "Sign in afresh. If that fails too, check that a code is redeemed only once, with the redirect_uri and the PKCE verifier of its request.",
    ),
    error(
        &["invalid_client", "incorrect_client_credentials"],
        "The provider does not know the client, or does not accept its secret.",
        "Check the client's id, whether its secret has expired, and the way in which the provider expects to get it.",
    ),
    error(
        &["redirect_uri_mismatch", "invalid_redirect_uri"],
        "The address to return to is not registered for the client.",
        "Register the exact redirect_uri at the provider, with its scheme, port and any trailing slash.",
    ),
    error(
        &[
            "unauthorized_client",
            "unsupported_grant_type",
            "unsupported_response_type",
        ],
        "The client is not allowed this kind of flow.",
        "Turn the flow on for the client at the provider, or use one that is.",
    ),
    error(
        &["invalid_scope"],
        "The client asked for a scope that is unknown, or that it may not have.",
        "Compare the scope parameter with what the provider allows this client.",
    ),
    error(
        &["invalid_request", "Requester"],
        "The provider finds the application's request malformed or incomplete.",
        "Compare the request's parameters with the application's settings at the provider.",
    ),
    error(
        &["temporarily_unavailable", "Responder"],
        "The provider had a fault of its own, or gives no reason.",
        "Try again, and look the attempt up in the provider's log.",
    ),
    error(
        &["AuthnFailed", "UnknownPrincipal"],
        "The provider could not establish who the user is.",
        "Look the attempt up in the provider's log, and check the user's account there.",
    ),
    error(
        &["InvalidNameIDPolicy", "NoAuthnContext"],
        "The provider cannot give the form of name, or the way of signing in, that the application asked for.",
        "Make the NameID format and the authentication context the same on both sides.",
    ),
    KnownError {
        is_about_interaction: true,
        ..error(
            &[
                "login_required",
                "interaction_required",
                "consent_required",
                "account_selection_required",
                "NoPassive",
            ],
            "A silent sign-in needed the user. That is normal without a session at the provider, and otherwise a sign that the browser keeps the provider's cookies from a frame.",
            "Fall back on a sign-in that the user sees, or renew sessions with refresh tokens.",
        )
    },
];

pub fn find(code: &str) -> Option<&'static KnownError> {
    KNOWN_ERRORS
        .iter()
        .find(|known| known.codes.contains(&code))
}

/// The first of OAuth's codes that an error page mentions.
pub fn named_in(page: &str) -> Option<&'static str> {
    let mut codes = KNOWN_ERRORS
        .iter()
        .flat_map(|known| known.codes.iter().copied());
    codes.find(|code| code.contains('_') && page.contains(code))
}
