//! Numbers that stay as their producer spelled them.
//!
//! Whether one is whole or negative is read from its digits, so the answer never depends on
//! rounding: `1e400` is whole, and `-1e-400` is negative.

use super::named::named;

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

/// Every integer with at most this many digits is below [`MAX_SAFE_INTEGER`].
const SAFE_DIGITS: usize = 15;

impl<'a> Number<'a> {
    /// A number that was written as JSON.
    #[inline]
    pub fn json(literal: &'a str) -> Self {
        Self {
            literal,
            producer_type: NumberType::Json,
        }
    }

    /// A number that its format declares to be an integer.
    pub fn integer(literal: &'a str) -> Self {
        Self {
            literal,
            producer_type: NumberType::Integer,
        }
    }

    /// The nearest `f64`, if that is finite.
    pub fn to_f64(self) -> Option<f64> {
        let value: f64 = self.literal.parse().ok()?;
        value.is_finite().then_some(value)
    }

    /// The exact value of a whole number that fits, in any notation: `2.00e2` gives 200.
    pub fn to_u64(self) -> Option<u64> {
        if let Ok(value) = self.literal.parse() {
            return Some(value);
        }
        let decimal = Decimal::parse(self.literal)?;
        if decimal.is_negative {
            return None;
        }
        // A negative exponent means that there is a fraction.
        let exponent = u32::try_from(decimal.exponent).ok()?;
        let scale = 10u64.checked_pow(exponent)?;
        let mut significand = 0u64;
        for digit in decimal.digits() {
            significand = significand.checked_mul(10)?;
            significand = significand.checked_add(u64::from(digit - b'0'))?;
        }
        significand.checked_mul(scale)
    }

    /// Whether the value is whole, however large.
    pub fn is_integer(self) -> bool {
        self.is_small_integer()
            || Decimal::parse(self.literal).is_some_and(|decimal| decimal.exponent >= 0)
    }

    /// Whether the value is below zero, however little. `-0` is not, and `-inf` is.
    pub fn is_negative(self) -> bool {
        self.literal.starts_with('-')
            && Decimal::parse(self.literal).is_none_or(|decimal| decimal.is_negative)
    }

    /// Whether the value is exactly -1.
    pub fn is_minus_one(self) -> bool {
        self.literal == "-1" || Decimal::parse(self.literal) == Decimal::parse("-1")
    }

    /// Whether a reader that uses `f64` gets this very number.
    pub fn is_safe(self) -> bool {
        if self.is_small_integer() {
            return true;
        }
        let Some(value) = self.to_f64() else {
            return false;
        };
        match self.producer_type {
            // The producer had an `f64` to begin with.
            NumberType::Float => true,
            NumberType::Json | NumberType::Integer => {
                value.abs() <= MAX_SAFE_INTEGER && self.is_printed_back_by(value)
            }
        }
    }

    /// Whether printing `value` gives a decimal that is equal to the literal.
    fn is_printed_back_by(self, value: f64) -> bool {
        let mut buffer = ryu_js::Buffer::new();
        Decimal::parse(buffer.format(value)) == Decimal::parse(self.literal)
    }

    /// Whether this is an integer of at most 15 digits in its one canonical spelling, as most
    /// numbers are. `-12` is one; `012`, `12.0` and `-0` are not.
    #[inline]
    pub fn is_small_integer(self) -> bool {
        let unsigned = self.literal.strip_prefix('-').unwrap_or(self.literal);
        match unsigned.as_bytes() {
            [b'1'..=b'9', rest @ ..] => {
                rest.len() < SAFE_DIGITS && rest.iter().all(u8::is_ascii_digit)
            }
            _ => self.literal == "0",
        }
    }
}

/// `significand × 10^exponent`, with no zero at either end of the significand.
///
/// Each number has one such form: `1200`, `1.2e3` and `1200.0` are all 12 × 10².
struct Decimal<'a> {
    is_negative: bool,
    /// A slice of the literal, so a decimal point may lie among the digits. It is ignored. Empty
    /// for zero.
    significand: &'a str,
    exponent: i64,
}

impl<'a> Decimal<'a> {
    const ZERO: Self = Self {
        is_negative: false,
        significand: "",
        exponent: 0,
    };

    /// `None` for a literal that is not made of digits, such as `inf` or `nan`.
    fn parse(literal: &'a str) -> Option<Self> {
        let unsigned = literal.trim_start_matches(['-', '+']);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let is_digit_or_point = |byte: u8| byte.is_ascii_digit() || byte == b'.';
        if !mantissa.bytes().all(is_digit_or_point) {
            return None;
        }
        let without_trailing_zeros = mantissa.trim_end_matches(['0', '.']);
        let significand = without_trailing_zeros.trim_start_matches(['0', '.']);
        if significand.is_empty() {
            return Some(Self::ZERO);
        }

        // The power of ten of the significand's last digit: 2 in `1200`, and -2 in `1.25`.
        let point = mantissa.find('.').unwrap_or(mantissa.len()) as i64;
        let significand_end = without_trailing_zeros.len() as i64;
        let last_digit_power = if significand_end > point {
            point + 1 - significand_end
        } else {
            point - significand_end
        };
        // An exponent with too many digits for an `i64` saturates.
        let exponent = match exponent.parse() {
            Ok(exponent) => exponent,
            Err(_) if exponent.starts_with('-') => i64::MIN,
            Err(_) => i64::MAX,
        };
        Some(Self {
            is_negative: literal.starts_with('-'),
            significand,
            exponent: exponent.saturating_add(last_digit_power),
        })
    }

    /// The digits of the significand, in ASCII.
    fn digits(&self) -> impl Iterator<Item = u8> {
        self.significand.bytes().filter(u8::is_ascii_digit)
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.is_negative == other.is_negative
            && self.exponent == other.exponent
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
