//! Reads one event, whichever of qlog's drafts spelled it. These three are the same [`Event`]:
//!
//! ```text
//! {"time": 5, "name": "transport:packet_sent", "data": {}}
//! {"time": 5, "category": "transport", "type": "packet_sent", "data": {}}
//! [5, "transport", "packet_sent", {}]
//! ```
//!
//! The last needs its trace's `event_fields`: `["relative_time", "category", "event", "data"]`.
//! Reading never fails; what an event lacks is absent or null.

use afterwire_base::prelude::*;
use afterwire_base::tree::{Number, Value};

use super::member::{Reading, read_integer};
use crate::scanning::Dialect;

// The names that one field has had in different drafts.
const TIME_NAMES: &[&str] = &["time", "relative_time", "delta_time"];
const TYPE_NAMES: &[&str] = &["event", "event_type", "type"];

// The categories that an event can be in. Newer drafts merge the older ones into `quic`.
const PACKET_CATEGORIES: &[&str] = &["transport", "quic"];
const RECOVERY_CATEGORIES: &[&str] = &["recovery", "quic"];
const KEY_CATEGORIES: &[&str] = &["security", "quic", "transport"];

/// The types that the event for new metrics has had in different drafts.
const METRICS_TYPES: &[&str] = &[
    "metrics_updated",
    "metric_update",
    "recovery_metrics_updated",
];

/// One event of a qlog.
pub struct Event<'a> {
    /// `category:type`, in the letter case that it was recorded in.
    pub name: Option<Cow<'a, str>>,
    /// The time as it was recorded: a number, a number in quotes, or null.
    pub recorded_time: Value<'a>,
    /// The details, whose members depend on the name.
    pub data: Value<'a>,
}

impl<'a> Event<'a> {
    /// Reads the record `event`. If it is an array, `event_fields` names its items; otherwise that
    /// is null.
    pub fn from_record(event: Value<'a>, event_fields: Value<'a>) -> Self {
        let fields = Fields {
            event,
            item_names: event_fields.items(),
        };
        let whole_name = fields.first_of(&["name"]).text();
        Self {
            name: whole_name.or_else(|| fields.join_category_and_type()),
            recorded_time: fields.first_of(TIME_NAMES),
            data: fields.first_of(&["data"]),
        }
    }

    /// The time as a number, in the trace's own clock and unit.
    pub fn time(&self) -> Option<f64> {
        if let Some(time) = self.recorded_time.as_f64() {
            return Some(time);
        }
        let quoted = self.recorded_time.text()?;
        Number::json(&quoted).to_f64()
    }

    /// `sent` or `received` if the event logs a packet that was, and otherwise `None`.
    pub fn direction(&self) -> Option<&'static str> {
        if self.is(PACKET_CATEGORIES, "packet_sent") {
            Some("sent")
        } else if self.is(PACKET_CATEGORIES, "packet_received") {
            Some("received")
        } else {
            None
        }
    }

    /// Whether the endpoint declares one or more packets lost.
    pub fn declares_loss(&self) -> bool {
        self.is(RECOVERY_CATEGORIES, "packet_lost") || self.is(&["loss"], "packets_lost")
    }

    /// How many packets an event that [declares a loss](Self::declares_loss) is about. mvfst logs
    /// one event for all that it finds lost at once, with their number in `lost_packets`.
    pub fn lost_packets(&self) -> u64 {
        let count = read_integer(self.data.member("lost_packets"), Dialect::Any);
        count.known().unwrap_or(1)
    }

    /// Whether the event gives new metrics, such as the round-trip time and the congestion window.
    pub fn updates_metrics(&self) -> bool {
        METRICS_TYPES
            .iter()
            .any(|event_type| self.is(RECOVERY_CATEGORIES, event_type))
    }

    /// Whether the event may hold TLS keys, as `security:key_updated` does.
    pub(super) fn is_about_keys(&self) -> bool {
        let Some((_, event_type)) = self.category_and_type() else {
            return false;
        };
        event_type.to_ascii_lowercase().starts_with("key_") && self.is_in(KEY_CATEGORIES)
    }

    /// The number of the event's packet, and the path in `data` at which it was looked for.
    pub(crate) fn packet_number(&self, dialect: Dialect) -> (Reading<u64>, &'static str) {
        if let Some(number) = self.data.member("packet_number") {
            return (read_integer(Some(number), dialect), "packet_number");
        }
        let in_header = self.data.get("header").member("packet_number");
        (read_integer(in_header, dialect), "header/packet_number")
    }

    /// The type of the event's packet, as in `initial` or `1RTT`, from wherever its draft puts it.
    pub(crate) fn packet_type(&self) -> Option<Cow<'a, str>> {
        let candidates = [
            self.data.get("type"),
            self.data.get("packet_type"),
            self.data.get("header").get("packet_type"),
        ];
        candidates.into_iter().find_map(Value::text)
    }

    /// Whether the event is in one of these categories, in any letter case.
    pub(super) fn is_in(&self, categories: &[&str]) -> bool {
        let Some((category, _)) = self.category_and_type() else {
            return false;
        };
        categories
            .iter()
            .any(|wanted| category.eq_ignore_ascii_case(wanted))
    }

    /// Whether the event is of that type and in one of these categories, in any letter case.
    fn is(&self, categories: &[&str], wanted_type: &str) -> bool {
        let Some((_, event_type)) = self.category_and_type() else {
            return false;
        };
        event_type.eq_ignore_ascii_case(wanted_type) && self.is_in(categories)
    }

    fn category_and_type(&self) -> Option<(&str, &str)> {
        self.name.as_deref()?.split_once(':')
    }
}

/// Looks up the fields of an event by name, whether the event is an object or an array.
struct Fields<'a> {
    event: Value<'a>,
    /// For an array event, the name of each item.
    item_names: &'a [Value<'a>],
}

impl<'a> Fields<'a> {
    /// The field under the first of `names` that the event has, or null.
    fn first_of(&self, names: &[&str]) -> Value<'a> {
        for name in names {
            if let Some(member) = self.event.member(name) {
                return member;
            }
            if let Some(index) = self.item_index(name) {
                return self.event.at(index);
            }
        }
        Value::Null
    }

    /// Where an array event has the field `name`. Older drafts spell these names in capitals.
    fn item_index(&self, name: &str) -> Option<usize> {
        self.item_names.iter().position(|item_name| {
            let item_name = item_name.text();
            item_name.is_some_and(|item_name| item_name.eq_ignore_ascii_case(name))
        })
    }

    /// `category:type`, for the drafts that have a field for each half.
    fn join_category_and_type(&self) -> Option<Cow<'a, str>> {
        let category = self.first_of(&["category"]).text()?;
        let event_type = self.first_of(TYPE_NAMES).text()?;
        Some(format!("{category}:{event_type}").into())
    }
}
