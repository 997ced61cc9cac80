//! Finds tools by a few words, with no model: BM25F over their names, descriptions and parameters.

mod words;

use foldhash::HashMap;

use crate::json::Value;
use words::for_each_word;

/// How slowly a repeated word stops adding to a score, and how much a long text's words count for less.
const SATURATION: f32 = 5.0;
const LENGTH_PENALTY: f32 = 0.5;

/// What a word counts for in the name, the first sentence, the whole description, and the parameters.
const WEIGHTS: [f32; 4] = [8.0, 1.0, 1.0, 0.25];

/// Parameters that lie deeper say little of what a tool is for.
const DEEPEST_PARAMETER: usize = 3;

pub(crate) struct Document<'a> {
    pub(crate) name: &'a str,
    /// What else it may be called exactly, such as its name without its server's.
    pub(crate) other_names: [&'a str; 2],
    pub(crate) description: &'a str,
    pub(crate) schema: &'a Value,
}

pub(crate) struct Index {
    /// For each word, the documents that have it, with what it adds to their scores.
    by_word: HashMap<Box<str>, Vec<(u32, f32)>>,
    /// The documents with each name, in lower case, and whether it is their full name.
    by_name: HashMap<String, Vec<(u32, bool)>>,
    count: usize,
}

/// How often each field of a document has a word.
type Counts = (u32, [f32; 4]);

impl Index {
    pub(crate) fn new(documents: &[Document<'_>]) -> Self {
        let mut counts: HashMap<Box<str>, Vec<Counts>> = HashMap::default();
        let mut by_name: HashMap<String, Vec<(u32, bool)>> = HashMap::default();
        let mut lengths = vec![[0.0_f32; 4]; documents.len()];
        for (number, (document, lengths)) in (0_u32..).zip(documents.iter().zip(&mut lengths)) {
            document.for_each_text(&mut |field, text| {
                for_each_word(text, |word| {
                    lengths[field] += 1.0;
                    count(&mut counts, word, number, field);
                });
            });
            for name in [document.name].into_iter().chain(document.other_names) {
                by_name
                    .entry(name.to_lowercase())
                    .or_default()
                    .push((number, name == document.name));
            }
        }
        let total = documents.len() as f32;
        let means: [f32; 4] = std::array::from_fn(|field| {
            (lengths.iter().map(|own| own[field]).sum::<f32>() / total).max(1.0)
        });
        let scores = |found: Vec<Counts>| {
            let rarity =
                (1.0 + (total - found.len() as f32 + 0.5) / (found.len() as f32 + 0.5)).ln();
            let score = |(number, counts): Counts| {
                let length = |field: usize| {
                    1.0 - LENGTH_PENALTY
                        + LENGTH_PENALTY * lengths[number as usize][field] / means[field]
                };
                let weight: f32 = (0..WEIGHTS.len())
                    .map(|field| WEIGHTS[field] * counts[field] / length(field))
                    .sum();
                (number, rarity * weight / (SATURATION + weight))
            };
            found.into_iter().map(score).collect()
        };
        let by_word = counts.into_iter().map(|(word, found)| (word, scores(found))).collect();
        Self { by_word, by_name, count: documents.len() }
    }

    /// The positions of the best documents, best first. Of two that are as good, the earlier comes first.
    pub(crate) fn search(&self, query: &str, most: usize) -> Vec<usize> {
        // A document that is named comes before any that only has the words.
        let mut ranks = vec![(0_u8, 0.0_f32); self.count];
        let mut seen = foldhash::HashSet::default();
        for_each_word(query, |word| {
            let found = self.by_word.get_key_value(word).filter(|(word, _)| seen.insert(*word));
            for (number, score) in found.into_iter().flat_map(|(_, found)| found) {
                ranks[*number as usize].1 += score;
            }
        });
        for name in names_in(&query.to_lowercase()) {
            for &(number, is_full) in self.by_name.get(name).into_iter().flatten() {
                let exactness = &mut ranks[number as usize].0;
                *exactness = (*exactness).max(1 + u8::from(is_full));
            }
        }
        let mut found = Vec::from_iter((0..self.count).filter(|number| ranks[*number] != (0, 0.0)));
        let better = |a: &usize, b: &usize| {
            ranks[*b].0.cmp(&ranks[*a].0).then(ranks[*b].1.total_cmp(&ranks[*a].1)).then(a.cmp(b))
        };
        if found.len() > most {
            found.select_nth_unstable_by(most, better);
            found.truncate(most);
        }
        found.sort_unstable_by(better);
        found
    }
}

fn count(counts: &mut HashMap<Box<str>, Vec<Counts>>, word: &str, number: u32, field: usize) {
    let first = (number, std::array::from_fn(|own| f32::from(own == field)));
    match counts.get_mut(word) {
        None => _ = counts.insert(word.into(), vec![first]),
        Some(found) => match found.last_mut() {
            Some((last, counts)) if *last == number => counts[field] += 1.0,
            _ => found.push(first),
        },
    }
}

/// The whole query, and each of its words that is spelt like an identifier. A plain word in a sentence, such as
/// `search`, names no tool.
fn names_in(query: &str) -> impl Iterator<Item = &str> {
    let words = query.split(|c: char| c.is_whitespace() || ",;:`'\"()".contains(c));
    let identifiers =
        words.map(|word| word.trim_end_matches('.')).filter(|word| word.contains(['_', '-', '.']));
    identifiers.chain([query.trim()]).filter(|name| !name.is_empty())
}

impl Document<'_> {
    /// Gives each text with the position of its field in [`WEIGHTS`].
    fn for_each_text(&self, take: &mut dyn FnMut(usize, &str)) {
        let description = self.description.trim_start();
        let first_line = description.split(['\n', '。']).next().unwrap_or_default();
        take(0, self.name);
        take(1, first_line.split(". ").next().unwrap_or_default());
        take(2, description);
        for_each_parameter(self.schema, DEEPEST_PARAMETER, &mut |text| take(3, text));
    }
}

fn for_each_parameter(schema: &Value, depth: usize, take: &mut dyn FnMut(&str)) {
    for (name, property) in schema["properties"].members().iter().filter(|_| depth > 0) {
        take(name);
        take(property["description"].text());
        for_each_parameter(property.get("items").unwrap_or(property), depth - 1, take);
    }
}
