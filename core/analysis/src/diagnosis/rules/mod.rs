//! The rules. To add one, write a file with a type that implements [`Rule`], add it to [`all`], and
//! give it a paragraph in `docs/diagnosis.md`.

mod cookies;
mod cors;
mod credential_malformed;
mod error_in_success;
mod failed_status;
mod incomplete;
mod mixed_content;
mod network_error;
mod redirect_loop;
mod sign_in;
mod speed;
mod token_expired;
mod wrong_content;

use afterwire_base::prelude::*;

use super::case::Case;
use super::context::Context;
use super::observed::Observed;

/// One kind of cause.
pub(super) trait Rule {
    /// Notes what one call shows. This runs for every call, so it should leave early.
    fn observe(&mut self, call: &Observed<'_>, context: &Context);

    /// Reports what all the calls have shown.
    fn conclude(self: Box<Self>, case: &mut Case<'_, '_>) -> Result<()>;
}

/// The rules, with root causes before their symptoms: a call belongs to the first that explains it.
pub(super) fn all() -> Vec<Box<dyn Rule>> {
    vec![
        start::<mixed_content::MixedContent>(),
        start::<cors::Cors>(),
        start::<credential_malformed::CredentialMalformed>(),
        start::<token_expired::TokenExpired>(),
        start::<cookies::Cookies>(),
        start::<sign_in::SignInFailed>(),
        start::<redirect_loop::RedirectLoop>(),
        start::<wrong_content::WrongContent>(),
        start::<error_in_success::ErrorInSuccess>(),
        start::<failed_status::FailedStatus>(),
        start::<network_error::NetworkError>(),
        start::<speed::SlowServer>(),
        start::<speed::Queued>(),
        start::<speed::RepeatedCalls>(),
        start::<speed::SequentialCalls>(),
        start::<speed::Uncompressed>(),
        start::<speed::Uncached>(),
        start::<incomplete::CaptureIncomplete>(),
    ]
}

fn start<R: Rule + Default + 'static>() -> Box<dyn Rule> {
    Box::new(R::default())
}
