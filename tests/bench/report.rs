//! Prints the benchmark's table: a row for each figure, beside its target.

/// The bound that a figure should keep, in the figure's unit.
pub enum Target {
    /// More is better.
    AtLeast(f64),
    /// Less is better.
    AtMost(f64),
}

/// One figure of the benchmark.
pub struct Row<'a> {
    /// What was measured.
    pub label: &'a str,
    /// The figure.
    pub measured: f64,
    /// Printed straight after the figure and the target: `"x"` for a ratio, `" ms"` for a time.
    pub unit: &'a str,
    /// What the figure should be.
    pub target: Target,
    /// Further figures that have no target, such as the two times behind a ratio.
    pub note: &'a str,
}

/// Prints the names of the columns.
pub fn print_heading() {
    println!(
        "{:<58} {:>10} {:>12}",
        "On the wasm engine", "measured", "target"
    );
}

impl Row<'_> {
    /// Prints the row, with whether its target is met.
    pub fn print(self) {
        let Self {
            label,
            measured,
            unit,
            target,
            note,
        } = self;
        let (is_met, target) = match target {
            Target::AtLeast(bound) => (measured >= bound, format!(">= {bound}{unit}")),
            Target::AtMost(bound) => (measured <= bound, format!("<= {bound}{unit}")),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        let measured = format!("{measured:.2}{unit}");
        println!("{label:<58} {measured:>10} {target:>12}  {verdict:<6}  {note}");
    }
}
