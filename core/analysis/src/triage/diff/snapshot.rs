//! Copies out of a record what is compared of it.
//!
//! A record goes in, and a [`Snapshot`] comes out that outlives it. So two records are never in
//! memory together, each with its bodies both as stored and decoded.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::tree::{Arena, Member, Value};
use afterwire_base::world::{Destination, File, Push, Sink, World};
use afterwire_capture::exchange::{Account, Body, Exchange, Gap, Message, UrlParts};
use afterwire_capture::layers::MediaType;
use afterwire_capture::protocols;
use afterwire_capture::redaction::Record;
use afterwire_capture::rows::Call;

use super::noise;
use crate::search::OpenedBody;

/// A larger body waits in a spool while the other record is read.
const HELD_BODY_BYTES: usize = 16 << 20;

/// One call. Its status, its query and its headers are trees, so that one walk compares them all.
pub(crate) struct Snapshot<'a> {
    pub(super) call: Call<'static>,
    pub(super) host: String,
    pub(super) status: Option<Value<'a>>,
    pub(super) error: Option<Value<'a>>,
    pub(super) query: Value<'a>,
    pub(super) request: MessageSnapshot<'a>,
    pub(super) response: MessageSnapshot<'a>,
}

/// A request or a response.
pub(super) struct MessageSnapshot<'a> {
    pub headers: Value<'a>,
    /// `None` if the record has no such message.
    pub body: Option<BodySnapshot<'a>>,
}

/// A body without its codings.
pub(super) struct BodySnapshot<'a> {
    pub account: Account,
    pub media_type: MediaType,
    /// What the capture has of it.
    pub bytes: Vec<u8>,
    /// The fields of its form, if the capture has only those.
    pub fields: Option<Value<'a>>,
    /// Where `bytes` are, while they are set aside.
    spool: Option<File>,
}

impl<'a> Snapshot<'a> {
    pub fn from_record(record: &Record<'_>, arena: &'a Arena) -> Self {
        let exchange = Exchange::of(record).unwrap_or_default();
        let url = exchange.url.as_deref().and_then(UrlParts::parse);
        let url = url.unwrap_or_default();
        let rpc_error =
            protocols::rpc_failure(&exchange, record.arena).map(|error| error.to_string());
        let error = exchange.error.as_deref().or(rpc_error.as_deref());
        Self {
            call: Call::from_exchange(record, &exchange).to_static(),
            host: url.authority().to_owned(),
            status: exchange.status.map(|status| Value::integer(arena, status)),
            error: error.map(|error| Value::string(arena, error)),
            query: fields_as_object(url.parameters(), arena),
            request: MessageSnapshot::new(exchange.request.as_ref(), arena),
            response: MessageSnapshot::new(exchange.response.as_ref(), arena),
        }
    }

    /// Moves each large body out of memory, until [`Snapshot::take_back`].
    pub fn set_aside(&mut self, world: &dyn World) -> Result<()> {
        for body in self.bodies() {
            if body.bytes.len() > HELD_BODY_BYTES && u32::try_from(body.bytes.len()).is_ok() {
                let mut spool = Sink::new(world, Destination::Spool)?;
                spool.push_bytes(&core::mem::take(&mut body.bytes));
                body.spool = Some(spool.finish()?);
            }
        }
        Ok(())
    }

    /// Undoes [`Snapshot::set_aside`].
    pub fn take_back(&mut self, world: &dyn World) -> Result<()> {
        for body in self.bodies() {
            if let Some(spool) = body.spool.take() {
                body.bytes = world.read(spool.handle, 0, spool.bytes as u32)?;
            }
        }
        Ok(())
    }

    fn bodies(&mut self) -> impl Iterator<Item = &mut BodySnapshot<'a>> {
        self.request.body.iter_mut().chain(&mut self.response.body)
    }
}

impl<'a> MessageSnapshot<'a> {
    fn new(message: Option<&Message<'_>>, arena: &'a Arena) -> Self {
        Self {
            headers: headers_as_object(message, arena),
            body: message.map(|message| BodySnapshot::new(message.body, arena)),
        }
    }
}

impl<'a> BodySnapshot<'a> {
    fn new(body: Body<'_>, arena: &'a Arena) -> Self {
        let opened = OpenedBody::from_body(body);
        let fields = (opened.account == Account::Unknown(Gap::OnlyFields)).then(|| {
            let fields = body.parameters().iter();
            let pairs = fields.filter_map(|field| Some((field.name.clone()?, field.spelled())));
            fields_as_object(pairs, arena)
        });
        Self {
            account: opened.account,
            media_type: opened.media_type,
            bytes: opened.bytes.unwrap_or_default().into_owned(),
            fields,
            spool: None,
        }
    }
}

/// The headers and trailers of a message by their names in lower case, without the noisy ones.
///
/// Their order does not count. A redacted credential counts by its scheme or its cookies' names.
fn headers_as_object<'a>(message: Option<&Message<'_>>, arena: &'a Arena) -> Value<'a> {
    let Some(message) = message else {
        return Value::Object(&[]);
    };
    let mut fields: Vec<(Cow<'_, str>, Cow<'_, str>)> = Vec::new();
    for field in message.headers.iter().chain(message.trailers.iter()) {
        let Some(name) = field.name.as_deref().map(str::to_ascii_lowercase) else {
            continue;
        };
        if noise::is_noisy_header(&name) {
            continue;
        }
        let value = field.spelled();
        if name == "cookie" {
            // HTTP/2 may send each cookie in a field of its own, so HTTP/1's are split to match.
            for cookie in value.split(';') {
                fields.push(("cookie".into(), cookie.trim().to_owned().into()));
            }
        } else {
            fields.push((name.into(), value.trim().to_owned().into()));
        }
    }
    fields.sort();
    fields_as_object(fields.into_iter(), arena)
}

/// Names and values as an object. Repeats are joined, so `a=1&a=2` becomes `{"a": "1, 2"}`.
pub(super) fn fields_as_object<'a, 't>(
    fields: impl Iterator<Item = (Cow<'t, str>, Cow<'t, str>)>,
    arena: &'a Arena,
) -> Value<'a> {
    let mut values_by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, value) in fields {
        values_by_name.entry(name).or_default().push(value);
    }
    let mut members = Vec::with_capacity(values_by_name.len());
    for (name, values) in &values_by_name {
        let joined = Value::string(arena, &values.join(", "));
        members.push(Member::new(arena.alloc_str(name), joined));
    }
    Value::object(arena, members)
}
