//! A fast path for the numbers that fill sensor logs: up to 7 digits on each side of a point, and no exponent.
//!
//! A general parser branches on the sign and on each digit, and in a file of measurements those branches are
//! unpredictable. Here eight bytes are converted at once, which takes less than half the time.

const WORD_BYTES: usize = 8;
/// A 1 in each byte.
const ONES: u64 = u64::MAX / 0xff;
const POWERS_OF_TEN: [u64; WORD_BYTES] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000];

/// Returns the number that starts `text` and its length, or `None` if the general parser must read it.
#[inline(always)]
pub(super) fn parse_short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    let text = text.first_chunk::<{ 2 * WORD_BYTES + 1 }>()?;
    let sign_length = usize::from(text[0] == b'-');
    let (integer, integer_length) = parse_digits(&text[sign_length..], true)?;
    let point_index = sign_length + integer_length;
    let has_point = text[point_index] == b'.';
    let (fraction, fraction_length) = parse_digits(&text[point_index + 1..], has_point)?;
    let length = point_index + usize::from(has_point) + fraction_length;
    if integer_length == 0 || text[length].eq_ignore_ascii_case(&b'e') {
        return None;
    }
    // Both operands are exact in float64, so their quotient is correctly rounded.
    let divisor = POWERS_OF_TEN[fraction_length];
    let magnitude = (integer * divisor + fraction) as i64 as f64 / divisor as i64 as f64;
    Some((f64::from_bits(magnitude.to_bits() | (sign_length as u64) << 63), length))
}

/// Returns the value and the count of the leading digits, of which there are none unless `is_enabled`.
#[inline(always)]
fn parse_digits(text: &[u8], is_enabled: bool) -> Option<(u64, usize)> {
    let digits = u64::from_le_bytes(*text.first_chunk()?) ^ (ONES * u64::from(b'0'));
    // The top bit of each byte that is above 9. A carry can only change the bytes after the first of them.
    let non_digits = (digits.wrapping_add(ONES * 0x76) | digits) & (ONES * 0x80) | u64::from(!is_enabled);
    let count = non_digits.trailing_zeros() as usize / 8;
    (count < WORD_BYTES).then(|| {
        let aligned = digits << 8 << (56 - 8 * count);
        let pairs = aligned.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
        let quads = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
        (quads.wrapping_mul(10_000 << 32 | 1) >> 32, count)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PADDING: &str = ",,,,,,,,,,,,,,,,,";

    fn parse_padded(text: &str) -> Option<(f64, usize)> {
        parse_short_decimal(format!("{text}{PADDING}").as_bytes())
    }

    #[test]
    fn short_decimals_take_the_fast_path() {
        assert_eq!(parse_padded("-1234567.7654321"), Some((-1_234_567.765_432_1, 16)));
        assert_eq!(parse_padded("7,5"), Some((7.0, 1)));
        assert_eq!(["1e3", "12345678", "0.12345678", "-", ".5", "+1", "nan"].map(parse_padded), [None; 7]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 20_000, ..Default::default() })]

        #[test]
        fn every_result_equals_the_general_parser(text in "-?[0-9]{0,9}\\.?[0-9]{0,9}[-+.eE/:0-9µ]{0,3}") {
            if let Some((number, length)) = parse_padded(&text) {
                let (expected, expected_length): (f64, _) = fast_float2::parse_partial(&text).unwrap();
                prop_assert_eq!((number.to_bits(), length), (expected.to_bits(), expected_length));
            }
        }
    }
}
