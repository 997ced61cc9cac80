//! Exact arithmetic on the text of JSON numbers.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

/// The length of the JSON number at the start of `bytes`, if there is one.
pub(super) fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits_from = |start: usize| {
        let count = bytes.get(start..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(start + count)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = digits_from(start)?;
    if bytes[start] == b'0' && end > start + 1 {
        return None;
    }
    if bytes.get(end) == Some(&b'.') {
        end = digits_from(end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        end = digits_from(end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-'))))?;
    }
    Some(end)
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub(crate) fn is_number(text: &str) -> bool {
    number_length(text.as_bytes()) == Some(text.len())
}

/// A number as `digits × 10^exponent`, with no zero at either end of the digits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Decimal<'a> {
    negative: bool,
    /// The digits before and after the point, kept apart so that nothing is copied.
    digits: [&'a str; 2],
    exponent: i128,
}

impl<'a> Decimal<'a> {
    /// The most digits that a divisor may have: remainders are worked out in 128 bits.
    pub(crate) const DIVISOR_DIGITS: usize = 37;

    /// `text` must be a JSON number.
    pub(crate) fn new(text: &'a str) -> Self {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mut whole, rest) = split_digits(unsigned);
        let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let mut exponent = rest.get(1..).map_or(0, |power| {
            let beyond = if power.starts_with('-') { i64::MIN } else { i64::MAX };
            i128::from(power.parse().unwrap_or(beyond))
        });
        let mut fraction = fraction.trim_end_matches('0');
        exponent -= fraction.len() as i128;
        whole = whole.trim_start_matches('0');
        if fraction.is_empty() {
            let trimmed = whole.trim_end_matches('0');
            exponent += (whole.len() - trimmed.len()) as i128;
            whole = trimmed;
        } else if whole.is_empty() {
            fraction = fraction.trim_start_matches('0');
        }
        if whole.is_empty() && fraction.is_empty() {
            return Self { negative: false, digits: ["", ""], exponent: 0 };
        }
        Self { negative: text.starts_with('-'), digits: [whole, fraction], exponent }
    }

    fn digits(self) -> impl Iterator<Item = u8> + 'a {
        self.digits.into_iter().flat_map(str::bytes).map(|digit| digit - b'0')
    }

    pub(crate) fn digit_count(self) -> usize {
        self.digits[0].len() + self.digits[1].len()
    }

    pub(crate) fn is_integer(self) -> bool {
        self.exponent >= 0
    }

    pub(crate) fn is_positive(self) -> bool {
        !self.negative && self.digit_count() > 0
    }

    pub(crate) fn to_i64(self) -> Option<i64> {
        let scale = 10_i64.checked_pow(u32::try_from(self.exponent).ok()?)?;
        let digits = self
            .digits()
            .try_fold(0_i64, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()));
        digits?.checked_mul(if self.negative { -scale } else { scale })
    }

    pub(super) fn to_count(self) -> Option<usize> {
        let count = self.to_i64().and_then(|count| usize::try_from(count).ok());
        (self.is_integer() && !self.negative).then(|| count.unwrap_or(usize::MAX))
    }

    /// `divisor` must be positive, with at most [`Self::DIVISOR_DIGITS`] digits.
    pub(crate) fn is_multiple_of(self, divisor: Self) -> bool {
        let shift = self.exponent - divisor.exponent;
        if shift < 0 {
            return self.digit_count() == 0;
        }
        let divisor = divisor.digits().fold(0, |sum, digit| sum * 10 + u128::from(digit));
        // Further zeros only add factors of 2 and 5, and the divisor has fewer than 128 of each.
        let zeros = std::iter::repeat_n(0, shift.min(128) as usize);
        self.digits().chain(zeros).fold(0, |rest, digit| (rest * 10 + u128::from(digit)) % divisor)
            == 0
    }
}

impl Ord for Decimal<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = |n: &Self| (n.digit_count() > 0, n.exponent + n.digit_count() as i128);
        let magnitude =
            size(self).cmp(&size(other)).then_with(|| self.digits().cmp(other.digits()));
        match (self.negative, other.negative) {
            (false, false) => magnitude,
            (true, true) => magnitude.reverse(),
            (mine, theirs) => theirs.cmp(&mine),
        }
    }
}

impl PartialOrd for Decimal<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Decimal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Decimal<'_> {}

impl Hash for Decimal<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.negative, self.exponent).hash(state);
        self.digits().for_each(|digit| state.write_u8(digit));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_json_s_grammar_is_a_number() {
        assert!(["0", "-0", "10.50", "1e5", "-1.5E-3"].into_iter().all(is_number));
        assert!(!["", "-", "01", "1.", ".5", "+1", "1e", "1 ", "0x1"].into_iter().any(is_number));
    }

    #[test]
    fn numbers_compare_by_value_with_every_digit() {
        let ascending = [
            "-1e400",
            "-2",
            "-1.99",
            "0",
            "1e-400",
            "0.1",
            "1",
            "9007199254740992",
            "9007199254740993",
            "1e400",
        ];
        assert!(ascending.map(Decimal::new).is_sorted_by(|a, b| a < b));
        for (a, b) in [("1", "1.0"), ("100", "1e2"), ("0.05", "5E-2"), ("0", "-0.0e9")] {
            assert_eq!(Decimal::new(a), Decimal::new(b));
        }
    }

    #[test]
    fn multiples_are_exact() {
        let divides = |divisor, number| Decimal::new(number).is_multiple_of(Decimal::new(divisor));
        assert!(
            divides("0.1", "0.3")
                && divides("0.01", "-19.99")
                && divides("7", "0")
                && divides("8", "1e300")
        );
        assert!(
            !divides("0.1", "0.35") && !divides("3", "1e300") && !divides("2", "9007199254740993")
        );
    }

    #[test]
    fn only_a_whole_number_that_fits_becomes_an_integer() {
        let integers =
            ["3.0", "-2e2", "1.5", "9223372036854775808"].map(|text| Decimal::new(text).to_i64());
        assert_eq!(integers, [Some(3), Some(-200), None, None]);
        assert_eq!(
            ["1e30", "-1"].map(|text| Decimal::new(text).to_count()),
            [Some(usize::MAX), None]
        );
    }
}
