//! Texts that are plainly one category or class: `Cat` and `cat`, `>50K.` and `>50K`, `G/A` and `AG`, `1.0` and `1`.

use std::collections::{BTreeSet, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::cell;

/// The known spellings of some categories, by which other spellings are found.
pub struct Spellings<'a> {
    exact: HashMap<&'a str, usize>,
    /// `None` where two known texts differ in nothing that [`Self::key`] keeps.
    folded: HashMap<String, Option<usize>>,
    are_genotypes: bool,
}

impl<'a> Spellings<'a> {
    pub fn new<S: AsRef<str>>(known: &'a [S]) -> Self {
        let texts = || known.iter().map(S::as_ref);
        let mut spellings =
            Self { exact: texts().zip(0..).collect(), folded: HashMap::new(), are_genotypes: are_genotypes(texts()) };
        for (index, text) in texts().enumerate() {
            spellings.folded.entry(spellings.key(text)).and_modify(|only| *only = None).or_insert(Some(index));
        }
        spellings
    }

    /// The place of the text or, failing that, of the only one that is spelled like it.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.exact.get(text).copied().or_else(|| *self.folded.get(&self.key(text))?)
    }

    fn key(&self, text: &str) -> String {
        // East Asian keyboards type Latin letters at full width.
        let narrow = |letter: char| {
            if ('！'..='～').contains(&letter) { char::from((u32::from(letter) - 0xfee0) as u8) } else { letter }
        };
        let lower: String = text.nfc().map(narrow).flat_map(char::to_lowercase).collect();
        match (alleles(&lower).filter(|_| self.are_genotypes), cell::number(text)) {
            (Some((one, other)), _) => format!("{}/{}", one.min(other), one.max(other)),
            (_, Some(value)) if value.is_finite() && !cell::is_code(text) => value.to_string(),
            _ => {
                let words = lower
                    .trim_end_matches('.')
                    .split(|letter: char| letter.is_whitespace() || letter == '_')
                    .filter(|word| !word.is_empty());
                Some(words.collect::<Vec<_>>().join(" ")).filter(|key| !key.is_empty()).unwrap_or(lower)
            }
        }
    }
}

/// For texts with their counts: the place of each one's commonest spelling among them.
///
/// Letter case may carry meaning, as in `a` and `A`, `Aa` and `aa`, or `mW` and `MW`, and such texts stay apart.
pub fn commonest_spellings(counts: &[(&str, usize)]) -> Vec<usize> {
    let texts: Vec<&str> = counts.iter().map(|(text, _)| *text).collect();
    let spellings = Spellings::new(&texts);
    let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
    texts.iter().enumerate().for_each(|(place, text)| alike.entry(spellings.key(text)).or_default().push(place));
    alike.retain(|_, places| places.len() > 1);

    let letters: BTreeSet<char> =
        texts.iter().flat_map(|text| text.to_lowercase().chars().collect::<Vec<_>>()).collect();
    let are_bases = letters.iter().all(|letter| "acgt/|01".contains(*letter)) && spellings.folded.len() > 1;
    let is_one = |places: &&Vec<usize>| {
        let own = || places.iter().map(|&place| texts[place]);
        let differ_in_case =
            own().any(|text| own().any(|other| text != other && text.to_lowercase() == other.to_lowercase()));
        match cell::number(texts[places[0]]) {
            _ if spellings.are_genotypes => are_bases,
            Some(_) => !are_distinct_codes(&places.iter().map(|&place| counts[place]).collect::<Vec<_>>()),
            None => !differ_in_case || own().all(is_cased_as_a_word),
        }
    };
    let mut commonest: Vec<usize> = (0..texts.len()).collect();
    for places in alike.values().filter(is_one) {
        let chosen = places.iter().copied().min_by_key(|&place| (!counts[place].1, texts[place].len(), texts[place]));
        places.iter().for_each(|&place| commonest[place] = chosen.unwrap_or(place));
    }
    commonest
}

/// For spellings of one number, with their counts: whether they are codes, as `1.1` and `1.10` or `7` and `007` are.
pub(super) fn are_distinct_codes(counts: &[(&str, usize)]) -> bool {
    /// A spelling that is used less often is a slip.
    const HABIT: usize = 3;
    let used = || counts.iter().filter(|(_, count)| *count >= HABIT).map(|(text, _)| *text);
    let is_section = |text: &&str| {
        text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && text.trim_end_matches(['0', '.']).contains('.')
    };
    used().filter(is_section).count() > 1 || used().count() > 1 && used().any(cell::is_code)
}

/// The two alleles of `A/G`, `A|G` or `AG`.
pub(crate) fn alleles(genotype: &str) -> Option<(&str, &str)> {
    let is_pair = genotype.len() == 2 && genotype.bytes().all(|byte| byte.is_ascii_alphabetic());
    genotype.split_once(['/', '|']).or_else(|| genotype.split_at_checked(1).filter(|_| is_pair))
}

/// Whether all texts are pairs of the same two alleles, and one has an allele twice.
fn are_genotypes<'a>(texts: impl Iterator<Item = &'a str>) -> bool {
    let Some(pairs) = texts.map(alleles).collect::<Option<Vec<_>>>() else { return false };
    let distinct: BTreeSet<String> =
        pairs.iter().flat_map(|(one, other)| [one, other]).map(|one| one.to_lowercase()).collect();
    distinct.len() == 2 && pairs.iter().any(|(one, other)| one == other)
}

/// Whether text is a word in small letters, in capitals, or with a capital first, and no formula such as `Aabb` or `CO`.
fn is_cased_as_a_word(text: &str) -> bool {
    let letters: Vec<char> = text.to_lowercase().chars().filter(|letter| letter.is_alphabetic()).collect();
    let is_word = letters.len() > 2 && letters.chunk_by(|a, b| a == b).any(|run| run.len() == 1)
        || matches!(letters[..], ['n', 'o'] | ['o', 'k' | 'n'] | ['u', 'p']);
    let is_plain = |word: &str| word == word.to_uppercase() || !word.chars().skip(1).any(char::is_uppercase);
    is_word && text.split(|letter: char| !letter.is_alphabetic()).all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_spellings_are_found_unless_they_may_mean_something_else() {
        for (known, text, place) in [
            (&["AA", "AG", "GG"][..], "g/a", Some(1)),
            (&["0/0", "0/1", "1/1"], "1|0", Some(1)),
            (&["<=50K", ">50K"], ">50k.", Some(1)),
            (&["New York", "Oslo"], "new_york", Some(0)),
            (&["ill", "well"], "ｉｌｌ", Some(0)),
            (&["1", "2", "x"], "2.0", Some(1)),
            (&["false", "true"], "TRUE", Some(1)),
            (&["AL", "CA", "GA"], "LA", None),
            (&["AA", "Aa"], "aa", None),
            (&["007", "x"], "07", None),
            (&["1.1", "1.10"], "1.100", None),
            (&[".", "x"], "...", None),
        ] {
            assert_eq!(Spellings::new(known).find(text), place, "{text}");
        }
    }

    #[test]
    fn words_are_merged_and_formulas_are_not() {
        let merged = |texts: &[&'static str]| {
            commonest_spellings(
                &texts.iter().zip((5..50).rev()).map(|(&text, count)| (text, count)).collect::<Vec<_>>(),
            )
        };
        assert_eq!(merged(&["cat", "dog", "Cat", "CAT."]), [0, 1, 0, 0]);
        assert_eq!(merged(&["1", "2", "1.0"]), [0, 1, 0]);
        assert_eq!(merged(&["AA", "AG", "GA", "gg", "GG"]), [0, 1, 1, 3, 3]);
        assert_eq!(merged(&["Yes", "No", "no"]), [0, 1, 1]);
        for apart in [&["a", "A"][..], &["AA", "Aa", "aa"], &["AABB", "aabb"], &["mmHg", "MMHG"], &["1.1", "1.10"]] {
            assert!(merged(apart).into_iter().eq(0..apart.len()), "{apart:?}");
        }
        assert_eq!(merged(&["AA", "AB", "BA", "BB"]), [0, 1, 2, 3]);
    }
}
