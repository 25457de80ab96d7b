//! Numbers judged by their spelling, so that no verdict depends on rounding.

use super::marks::named;

named! {
    /// What kind of number the producer wrote.
    NumberType {
        /// A JSON number.
        Json = "json-number",
        /// An integer of any size.
        Integer = "integer",
        /// A float, which may be infinite or not a number.
        Float = "float",
    }
}

/// A number as its producer spelled it.
#[derive(Debug, Clone, Copy)]
pub struct Number<'a> {
    /// The spelling.
    pub literal: &'a str,
    /// The kind.
    pub producer_type: NumberType,
}

/// The largest integer that every JSON reader keeps apart from its neighbours.
const MAX_SAFE_INTEGER: f64 = ((1u64 << 53) - 1) as f64;

impl<'a> Number<'a> {
    #[inline]
    pub fn json(literal: &'a str) -> Self {
        Self {
            literal,
            producer_type: NumberType::Json,
        }
    }

    pub fn integer(literal: &'a str) -> Self {
        Self {
            literal,
            producer_type: NumberType::Integer,
        }
    }

    /// The nearest `f64`, if that is finite.
    pub fn to_f64(self) -> Option<f64> {
        self.literal
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
    }

    /// The exact value of a whole number that fits, in any notation.
    pub fn to_u64(self) -> Option<u64> {
        self.literal.parse().ok().or_else(|| {
            let decimal = Decimal::of(self.literal).filter(|decimal| !decimal.negative)?;
            let scale = 10u64.checked_pow(decimal.exponent.try_into().ok()?)?;
            let digit = |sum: u64, digit| sum.checked_mul(10)?.checked_add(u64::from(digit - b'0'));
            decimal.digits().try_fold(0, digit)?.checked_mul(scale)
        })
    }

    /// Whether the value is whole, however large.
    pub fn is_integer(self) -> bool {
        self.is_small_integer()
            || Decimal::of(self.literal).is_some_and(|decimal| decimal.exponent >= 0)
    }

    /// Whether the value is below zero, however little.
    pub fn is_negative(self) -> bool {
        self.literal.starts_with('-')
            && Decimal::of(self.literal).is_none_or(|decimal| decimal.negative)
    }

    /// Whether the value is exactly -1.
    pub fn is_minus_one(self) -> bool {
        self.literal == "-1" || Decimal::of(self.literal) == Decimal::of("-1")
    }

    /// Whether a reader that uses `f64` gets this very number.
    pub fn is_safe(self) -> bool {
        self.is_small_integer()
            || self.to_f64().is_some_and(|value| match self.producer_type {
                NumberType::Float => true,
                NumberType::Json | NumberType::Integer => {
                    value.abs() <= MAX_SAFE_INTEGER
                        && Decimal::of(ryu_js::Buffer::new().format(value))
                            == Decimal::of(self.literal)
                }
            })
    }

    /// Whether this is an integer of at most 15 digits in its one canonical spelling, as most numbers are.
    #[inline]
    pub fn is_small_integer(self) -> bool {
        match self
            .literal
            .strip_prefix('-')
            .unwrap_or(self.literal)
            .as_bytes()
        {
            [b'1'..=b'9', rest @ ..] => rest.len() < 15 && rest.iter().all(u8::is_ascii_digit),
            _ => self.literal == "0",
        }
    }
}

/// `significand × 10^exponent`, with no zero at either end of the significand.
struct Decimal<'a> {
    negative: bool,
    /// Digits, and perhaps a point among them that means nothing. Empty for zero.
    significand: &'a str,
    exponent: i64,
}

impl<'a> Decimal<'a> {
    fn of(literal: &'a str) -> Option<Self> {
        let unsigned = literal.trim_start_matches(['-', '+']);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        if !mantissa
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
        {
            return None;
        }
        let leading = mantissa.trim_end_matches(['0', '.']);
        let significand = leading.trim_start_matches(['0', '.']);
        if significand.is_empty() {
            return Some(Self {
                negative: false,
                significand,
                exponent: 0,
            });
        }
        let (point, last) = (
            mantissa.find('.').unwrap_or(mantissa.len()) as i64,
            leading.len() as i64,
        );
        let shift = point - last + i64::from(last > point);
        let exponent: i64 = exponent.parse().unwrap_or(if exponent.starts_with('-') {
            i64::MIN
        } else {
            i64::MAX
        });
        Some(Self {
            negative: literal.starts_with('-'),
            significand,
            exponent: exponent.saturating_add(shift),
        })
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.significand.bytes().filter(u8::is_ascii_digit)
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.negative, self.exponent) == (other.negative, other.exponent)
            && self.digits().eq(other.digits())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whole_numbers_are_exact_in_any_notation() {
        for (literal, value) in [
            ("200", Some(200)),
            ("2.00e2", Some(200)),
            ("20000e-2", Some(200)),
            ("-0.0", Some(0)),
            ("0e999999999999999999999", Some(0)),
            ("4.611686018427387903e18", Some(4_611_686_018_427_387_903)),
            ("1.5", None),
            ("-1", None),
            ("1e20", None),
        ] {
            assert_eq!(Number::json(literal).to_u64(), value, "{literal}");
        }
    }

    #[test]
    fn integers_and_signs_do_not_depend_on_rounding() {
        assert!(Number::json("1e400").is_integer());
        assert!(!Number::json("9007199254740993.5").is_integer());
        assert!(!Number::json("1.00000000000000000001").is_integer());
        assert!(Number::json("-1e-400").is_negative());
        assert!(!Number::json("-0").is_negative());
        assert!(Number::json("-10e-1").is_minus_one());
        assert!(!Number::json("-1.00000000000000000001").is_minus_one());
    }

    #[test]
    fn a_number_is_safe_when_no_digit_is_lost() {
        for literal in [
            "9007199254740991",
            "1.50",
            "1E2",
            "-0",
            "0.1",
            "12.345000000001164",
        ] {
            assert!(Number::json(literal).is_safe(), "{literal}");
        }
        for literal in [
            "9007199254740992",
            "1e400",
            "1e-400",
            "0.12345678901234567890",
        ] {
            assert!(!Number::json(literal).is_safe(), "{literal}");
        }
    }
}
