//! The one parser of the numbers in users' files.

use super::unit::Unit;
use unicode_normalization::UnicodeNormalization;

/// The powers of ten that a double holds exactly.
const POWERS: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];
/// This many digits always fit a signed 64-bit number.
const DIGITS_MAX: usize = 18;
const EXPONENT_DIGITS_MAX: usize = 3;
const SIGN_BIT: u32 = 63;
/// No number is written with more bytes than this.
const WRITTEN_BYTES_MAX: usize = 64;

/// Appends the digits from `at` on to `value`, and gives how many there were.
#[inline(always)]
fn take_digits(bytes: &[u8], at: &mut usize, value: &mut u64) -> usize {
    let first = *at;
    while let Some(digit @ ..10) = bytes.get(*at).map(|byte| byte.wrapping_sub(b'0')) {
        *value = value.wrapping_mul(10).wrapping_add(digit.into());
        *at += 1;
    }
    *at - first
}

/// The plain number at the start of `bytes`, and its length. It is the fast way for long recordings,
/// which give any other cell to [`number`].
#[inline(always)]
pub fn quick_number(bytes: &[u8], mark: u8) -> Option<(f64, usize)> {
    let is_negative = bytes.first() == Some(&b'-');
    let first = usize::from(is_negative);
    let mut at = first;
    let mut mantissa = 0;
    let mut digits = take_digits(bytes, &mut at, &mut mantissa);
    let mut power = 0;
    if bytes.get(at) == Some(&mark) {
        at += 1;
        let places = take_digits(bytes, &mut at, &mut mantissa);
        digits += places;
        power = -(places as i64);
    }
    if let [b'e' | b'E', sign, ..] = bytes[at..] {
        let mut exponent = 0;
        at += 1 + usize::from(matches!(sign, b'-' | b'+'));
        if !(1..=EXPONENT_DIGITS_MAX).contains(&take_digits(bytes, &mut at, &mut exponent)) {
            return None;
        }
        power += if sign == b'-' { -(exponent as i64) } else { exponent as i64 };
    }
    let fits =
        digits <= DIGITS_MAX || (digits == DIGITS_MAX + 1 && mantissa != 0 && bytes[first] == b'0');
    if digits == 0 || !fits {
        return None;
    }
    let scale = POWERS.get(power.unsigned_abs() as usize)?;
    // A signed number converts in one instruction, and the sign is set without a branch.
    let mantissa = mantissa as i64 as f64;
    let size = if power < 0 { mantissa / scale } else { mantissa * scale };
    Some((f64::from_bits(size.to_bits() | u64::from(is_negative) << SIGN_BIT), at))
}

/// Whether the text is digits in groups of three, parted by `mark`.
fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    let first = groups
        .next()
        .is_some_and(|first| (1..=3).contains(&first.len()) && !first.starts_with('0'));
    first && whole.contains(mark) && groups.all(|group| group.len() == 3)
}

/// The decimal mark that a number shows for certain. `1,234` and `1.234` show none.
pub fn certain_mark(text: &str) -> Option<char> {
    let mark = text.chars().rfind(|letter| ",.".contains(*letter))?;
    (!is_grouped(text, mark) && number(text, mark).is_some()).then_some(mark)
}

/// A number with plain digits, a plain minus in front, and a space for any gap between thousands.
fn plainly_spelt(text: &str) -> String {
    let plain = |letter: char| match letter {
        '−' | '–' => '-',
        '\'' | '’' => ' ',
        // A raised digit is no further digit.
        '²' | '³' | '¹' => '^',
        other => other,
    };
    let letters = text.chars().map(plain);
    let text: String = if text.is_ascii() { letters.collect() } else { letters.nfkc().collect() };
    match text.strip_suffix('-') {
        Some(size) => format!("-{size}"),
        None => text,
    }
}

/// The number in a cell, given the file's decimal mark.
pub fn number(text: &str, mark: char) -> Option<f64> {
    let text = text.trim();
    if !text.contains(char::is_numeric) {
        return None;
    }
    if mark == '.'
        && let Ok(value) = text.parse()
    {
        return Some(value);
    }
    let other = if mark == '.' { ',' } else { '.' };
    let text = plainly_spelt(text);
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let whole = match [other, ' '].into_iter().find(|&gap| is_grouped(whole, gap)) {
        // Among decimal commas, 1.234 could be either.
        Some('.') if fraction.is_empty() && whole.matches('.').count() == 1 => return None,
        Some(gap) => whole.replace(gap, ""),
        None if whole.contains(other) => return None,
        None => whole.into(),
    };
    if text.contains(mark) { format!("{whole}.{fraction}") } else { whole }.parse().ok()
}

/// A number in a format that has no marks for thousands, so that a comma can only be decimal.
pub fn ungrouped_number(text: &str) -> Option<f64> {
    number(text, if text.contains(',') { ',' } else { '.' })
}

/// Whether the text is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    number(text, '.').is_some() || number(text, ',').is_some()
}

/// The longest number with which a text begins, and the rest of the text.
pub fn leading_number(text: &str, mark: char) -> Option<(f64, &str)> {
    let ends = text.char_indices().map(|(at, letter)| (at + letter.len_utf8(), letter));
    let ends = Vec::from_iter(ends.take_while(|(end, _)| *end <= WRITTEN_BYTES_MAX));
    let may_end = |&&(end, last): &&(usize, char)| {
        let goes_on =
            text[end..].starts_with(|next: char| next.is_numeric() || ".,".contains(next));
        (last.is_numeric() || last == mark) && !goes_on
    };
    ends.iter()
        .rev()
        .filter(may_end)
        .find_map(|&(end, _)| Some((number(&text[..end], mark)?, &text[end..])))
}

/// A number followed by its unit, such as `32 mm`.
pub fn quantity(text: &str, mark: char) -> Option<(f64, Unit)> {
    let (value, unit) = leading_number(text.trim(), mark)?;
    Some((value, Unit::parse(unit)?))
}

impl Unit {
    /// A multiple of a unit, such as `444.8 N`.
    pub fn with_factor(text: &str) -> Option<Self> {
        let (factor, unit) = quantity(text, '.')?;
        factor.is_normal().then_some(Self { size: factor * unit.size, ..unit })
    }
}

/// Whether the text is a number, a space and a unit. With no space it may be a name, such as `2A`.
pub fn is_quantity(text: &str) -> bool {
    text.contains(' ') && ['.', ','].into_iter().any(|mark| quantity(text, mark).is_some())
}
