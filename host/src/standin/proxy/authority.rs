//! The certificate authority under which the proxy answers for recorded `https` origins.
//!
//! It is read or made when a client first needs it, so a stand-in that is never a proxy for `https`
//! leaves no key behind. Each host gets a key and a certificate of its own, in memory.
//!
//! Invariant: the authority's key goes only into its file, and never into an answer or a message.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose,
};
use sha2::{Digest, Sha256};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::crypto::ring;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};

use super::authority_file;
use crate::standin::response::refusal;
use crate::terminal;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// For how many days a host's certificate is valid. Some clients refuse more than 398.
const HOST_VALIDITY_DAYS: u32 = 365;

/// The user's authority, once it has been needed.
#[derive(Default)]
pub struct LazyAuthority(Mutex<Option<Authority>>);

impl LazyAuthority {
    /// The one route that serves its certificate.
    pub fn routes<S>(self: &Arc<Self>) -> Router<S> {
        Router::new()
            .route("/_afterwire/ca.pem", get(get_certificate))
            .with_state(Arc::clone(self))
    }

    /// Accepts TLS as `host`, which is a name or an address. A failure is said on standard error.
    pub(super) fn acceptor_for(&self, host: &str) -> io::Result<TlsAcceptor> {
        let acceptor = self.with(|authority| authority.acceptor_for(host));
        acceptor.inspect_err(|error| {
            terminal::print_warning(&format!("No certificate can be made for {host}: {error}."));
        })
    }

    fn with<T>(&self, action: impl FnOnce(&mut Authority) -> io::Result<T>) -> io::Result<T> {
        let mut slot = self.0.lock().expect("no holder panics");
        match &mut *slot {
            Some(authority) => action(authority),
            None => action(slot.insert(Authority::stored_or_temporary()?)),
        }
    }
}

async fn get_certificate(State(authority): State<Arc<LazyAuthority>>) -> Response {
    match authority.with(|authority| Ok(authority.certificate_pem())) {
        Ok(pem) => ([(header::CONTENT_TYPE, "application/x-pem-file")], pem).into_response(),
        Err(error) => refusal(
            StatusCode::SERVICE_UNAVAILABLE,
            "no-authority",
            &format!("no certificate authority can be made: {error}"),
            "Check that the system gives random numbers.",
        ),
    }
}

struct Authority {
    certificate: CertificateDer<'static>,
    issuer: Issuer<'static, KeyPair>,
    /// By host. Only recorded hosts come here, so it stays small.
    acceptors: HashMap<String, TlsAcceptor>,
}

impl Authority {
    /// The one in the user's file. If that cannot be used, one that lasts as long as this process.
    fn stored_or_temporary() -> io::Result<Self> {
        authority_file::read_or_create(generate_pem, Self::from_pem).or_else(|problem| {
            terminal::print_warning(&format!(
                "{problem} This run has a certificate authority of its own, \
                 which clients must get from /_afterwire/ca.pem."
            ));
            Self::from_pem(&generate_pem()?)
        })
    }

    /// Reads what [`generate_pem`] wrote. Its error quotes nothing of `pem`, which has the key.
    fn from_pem(pem: &str) -> io::Result<Self> {
        let damaged = || io::Error::other("it is not a key and a certificate made by Afterwire");
        let key = PrivatePkcs8KeyDer::from_pem_slice(pem.as_bytes()).map_err(|_| damaged())?;
        let key = KeyPair::try_from(&key).map_err(|_| damaged())?;
        let certificate = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(|_| damaged())?;
        // A certificate with another key or name would vouch for nothing that this key signs.
        let has = |part: &[u8]| memchr::memmem::find(&certificate, part).is_some();
        if !has(key.public_key_raw()) || !has(authority_name(&key).as_bytes()) {
            return Err(damaged());
        }
        Ok(Self {
            certificate,
            issuer: Issuer::new(authority_parameters(&key), key),
            acceptors: HashMap::new(),
        })
    }

    /// It is encoded anew, so that nothing else of the file can be served with it.
    fn certificate_pem(&self) -> String {
        pem::encode(&pem::Pem::new("CERTIFICATE", self.certificate.to_vec()))
    }

    fn acceptor_for(&mut self, host: &str) -> io::Result<TlsAcceptor> {
        if let Some(acceptor) = self.acceptors.get(host) {
            return Ok(acceptor.clone());
        }
        // rcgen derives the serial number from the key, and Firefox refuses one that it sees twice.
        let key = KeyPair::generate().map_err(io::Error::other)?;
        let certificate = host_parameters(host)
            .and_then(|parameters| parameters.signed_by(&key, &self.issuer))
            .map_err(io::Error::other)?;
        // Chromium can be told to trust a key, but looks for it only in the chain that it is sent.
        let chain = vec![certificate.into(), self.certificate.clone()];
        #[expect(
            deprecated,
            reason = "ring has no post-quantum key exchange, which a test double does not need"
        )]
        let provider = ring::default_provider();
        let mut config = ServerConfig::builder_with_provider(provider.into())
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into())
            .map_err(io::Error::other)?;
        config.alpn_protocols = vec![b"http/1.1".to_vec()];

        let acceptor = TlsAcceptor::from(Arc::new(config));
        self.acceptors.insert(host.to_owned(), acceptor.clone());
        Ok(acceptor)
    }
}

/// A new authority: its key, and then its certificate.
fn generate_pem() -> io::Result<String> {
    let key = KeyPair::generate().map_err(io::Error::other)?;
    let certificate = authority_parameters(&key).self_signed(&key);
    Ok(key.serialize_pem() + &certificate.map_err(io::Error::other)?.pem())
}

/// As in `Afterwire test authority 1a2b3c4d`. The digits tell two apart in one trust store.
///
/// Stored authorities sign under this name, so it must never change.
fn authority_name(key: &KeyPair) -> String {
    let digest = Sha256::digest(key.public_key_raw());
    format!("Afterwire test authority {}", hex::encode(&digest[..4]))
}

/// The certificate does not expire. It can sign for hosts, but not for further authorities.
fn authority_parameters(key: &KeyPair) -> CertificateParams {
    let mut parameters = CertificateParams::default();
    parameters.distinguished_name = common_name(&authority_name(key));
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    parameters
}

fn host_parameters(host: &str) -> Result<CertificateParams, rcgen::Error> {
    let name_or_address = host.trim_matches(['[', ']']).to_owned();
    let mut parameters = CertificateParams::new([name_or_address])?;
    // Clients read the host from the alternative name, which unlike this one may be long.
    parameters.distinguished_name = common_name("Afterwire stand-in");
    parameters.is_ca = IsCa::ExplicitNoCa;
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    parameters.use_authority_key_identifier_extension = true;

    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    let now = rcgen::date_time_ymd(1970, 1, 1) + since_epoch;
    // The client's clock may be behind.
    parameters.not_before = now - DAY;
    parameters.not_after = now + DAY * HOST_VALIDITY_DAYS;
    Ok(parameters)
}

fn common_name(text: &str) -> DistinguishedName {
    let mut name = DistinguishedName::new();
    name.push(DnType::CommonName, text);
    name
}
