//! The captures that one stand-in is made from, read as one.

use afterwire_api::{Calls, Rules};
use afterwire_base::prelude::*;
use afterwire_capture::redaction::{Declared, Gate, Policy, Record};
use afterwire_capture::source::Source;

/// One visit after another. The records of each are numbered on from those before it.
pub struct Visits<'v, 'w>(pub &'v mut [Source<'w>]);

impl Visits<'_, '_> {
    /// Visits each record with its number.
    pub fn each(&mut self, visit: &mut dyn FnMut(u64, &Record<'_>) -> Result<()>) -> Result<()> {
        let mut first_ordinal = 0;
        for source in &mut *self.0 {
            source.each(&mut |record| visit(first_ordinal + record.ordinal, record))?;
            first_ordinal += source.total();
        }
        Ok(())
    }

    /// Visits the records with those numbers, with their credentials left in. Evidence has none, and is passed over.
    pub fn reveal(
        &mut self,
        ordinals: &[u64],
        visit: &mut dyn FnMut(u64, &Record<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut first_ordinal = 0;
        for source in &mut *self.0 {
            let numbers = first_ordinal..first_ordinal + source.total();
            if source.is_capture() {
                source.set_gate(Gate::new(source.world, Policy::Reveal, Declared::default()))?;
                let mut wanted = ordinals.iter().filter(|ordinal| numbers.contains(ordinal));
                let result = wanted.try_for_each(|&ordinal| {
                    source.read(ordinal - first_ordinal, &mut |record| {
                        visit(ordinal, record)
                    })
                });
                source.set_gate(Gate::excluding(source.world))?;
                result?;
            }
            first_ordinal = numbers.end;
        }
        Ok(())
    }

    /// Whether the records count in their order, whatever their times say.
    pub fn is_in_order(&self) -> bool {
        self.0.len() > 1 || self.0.iter().any(Source::is_scenario)
    }

    pub fn calls(&mut self, rules: Rules) -> Result<Calls> {
        self.calls_joining(rules, &[])
    }

    /// The same, with the calls to any of `origins` as calls to the first of them.
    pub fn calls_joining(&mut self, rules: Rules, origins: &[String]) -> Result<Calls> {
        let mut calls = Calls::new(rules);
        calls.joined_origins = origins.to_vec();
        for source in &mut *self.0 {
            source.require_recorded("response_body", |recorded| recorded.response_body)?;
            Calls::require_http(source.format())?;
            source.check_decodable()?;
            source.each(&mut |record| calls.add(record))?;
            calls.first_ordinal += source.total();
        }
        calls.finish(self.0)?;
        Ok(calls)
    }
}
