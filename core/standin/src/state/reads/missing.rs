//! How an application says that it has no such entity.

use afterwire_api::Rules;
use afterwire_api::words::singular;
use afterwire_base::prelude::*;

use crate::state::data::call::{Body, Call, Reply};
use crate::state::data::mould::{Filling, Mould};
use crate::state::data::value::Json;

#[derive(Clone)]
pub struct Missing {
    base: Reply,
    body: Option<Mould>,
}

impl PartialEq for Missing {
    fn eq(&self, other: &Self) -> bool {
        (self.base.status, &self.body) == (other.base.status, &other.body)
    }
}

impl Missing {
    /// From a call that asked for `key`.
    pub fn of(call: &Call, key: &str, rules: Rules) -> Option<Self> {
        let filling = Filling {
            key,
            now: call.started,
            ..Filling::default()
        };
        let body = call
            .reply
            .value()
            .map(|body| Mould::of(&body, filling, rules));
        (call.reply.body != Body::Unusable).then(|| Self {
            base: Reply {
                headers: Vec::new(),
                ..call.reply.clone()
            },
            body,
        })
    }

    pub fn reply(&self, key: &str) -> Reply {
        let body = self.body.as_ref().map(|body| {
            body.fill(Filling {
                key,
                ..Filling::default()
            })
        });
        body.map_or_else(|| self.base.clone(), |body| self.base.with(body))
    }

    /// The same answer about another kind of thing.
    pub fn reworded(&self, from: &str, to: &str) -> Self {
        let capital = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        };
        let forms = |noun: &str| {
            [
                noun.to_owned(),
                capital(noun),
                singular(noun),
                capital(&singular(noun)),
            ]
        };
        let pairs: Vec<_> = forms(from).into_iter().zip(forms(to)).collect();
        let reword = |text: &str| match pairs.iter().find(|(from, _)| text.contains(from.as_str()))
        {
            Some((from, to)) => text.replace(from, to),
            None => text.to_owned(),
        };
        Self {
            base: self.base.clone(),
            body: self.body.as_ref().map(|body| reworded(body, &reword)),
        }
    }
}

fn reworded(mould: &Mould, reword: &dyn Fn(&str) -> String) -> Mould {
    match mould {
        Mould::Fixed(Json::Text(text)) => Mould::Fixed(reword(text).into()),
        Mould::Around(texts) => {
            Mould::Around(texts.iter().map(|text| reword(text).into()).collect())
        }
        Mould::Object(members) => Mould::Object(
            members
                .iter()
                .map(|(name, own)| (name.clone(), reworded(own, reword)))
                .collect(),
        ),
        Mould::List(items) => Mould::List(items.iter().map(|own| reworded(own, reword)).collect()),
        other => other.clone(),
    }
}
