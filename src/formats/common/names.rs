//! Headings and labels: how they are compared, and how a message quotes them.

use unicode_normalization::UnicodeNormalization;

const QUOTED_BYTES: usize = 60;
/// A message lists this many names at most.
const LISTED_MAX: usize = 12;
/// Characters that take no room: a soft hyphen, and the spaces and joiners of no width.
const INVISIBLE: [char; 6] = ['\u{ad}', '\u{200b}', '\u{200c}', '\u{200d}', '\u{2060}', '\u{feff}'];

/// A heading with case, spaces and punctuation taken out, so that `Error (µm)` meets `error_um`.
pub fn plain_name(heading: &str) -> String {
    // A micro sign from a legacy code page arrives as the replacement character.
    let letters =
        heading.nfkc().map(|letter| if "μ\u{fffd}".contains(letter) { 'u' } else { letter });
    letters.flat_map(char::to_lowercase).filter(|letter| letter.is_alphanumeric()).collect()
}

/// A name spelt so that names which look alike are alike: with composed accents and single spaces.
pub fn normalised(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.into();
    }
    let composed: String = name.nfc().filter(|letter| !INVISIBLE.contains(letter)).collect();
    Vec::from_iter(composed.split_whitespace()).join(" ")
}

/// The runs of letters in a name, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let runs = name.split(|letter: char| !letter.is_alphabetic());
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase).collect()
}

/// A key that sorts `part9` before `part10`.
pub fn natural_order(name: &str) -> Vec<(usize, String)> {
    let letters = Vec::from_iter(name.to_lowercase().chars());
    let key = |run: &[char]| {
        let text = String::from_iter(run);
        if !run[0].is_ascii_digit() {
            return (0, text);
        }
        let digits = text.trim_start_matches('0');
        (digits.len(), digits.into())
    };
    letters.chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()).map(key).collect()
}

/// As much of a cell as a message quotes.
pub fn shortened(text: &str) -> &str {
    &text[..text.floor_char_boundary(QUOTED_BYTES)]
}

/// Some names in quotes, or the first of many and a count of the rest.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(LISTED_MAX);
    let shown =
        Vec::from_iter(first.map(|name| format!("`{}`", shortened(name.as_ref())))).join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
