//! What the text of a script shows, be it DataWeave or MEL.

use super::Note;

/// Ways to ask for the time, in lower case and without spaces.
const CLOCKS: &str = "now() today() currentmilliseconds() currenttimemillis() server.datetime calendar.getinstance( \
                      newdate() .date() newdatetime() .datetime() function:now function:date";

/// How many assignments are followed back from one script.
const MAX_ORIGINS: usize = 20;

/// Whether a script selects this name: `vars.name`, `vars['name']` or `payload.*name`.
pub(super) fn mentions(script: &str, name: &str) -> bool {
    words(script, name).any(|before| before.ends_with(['.', '*', '\'', '"']))
}

/// Whether it reads a variable, and not a field of the same name. MEL needs no scope before one.
pub(super) fn reads_variable(script: &str, name: &str) -> bool {
    words(script, name).any(|before| {
        let scope = before.trim_end_matches(['.', '[', '\'', '"']);
        let is_bare = !before.ends_with(['.', '*', '\'', '"']);
        is_bare || scope.ends_with("vars") || scope.ends_with("Vars")
    })
}

/// What stands before each place where the name is a whole word.
fn words<'s>(script: &'s str, name: &'s str) -> impl Iterator<Item = &'s str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    script.match_indices(name).filter_map(move |(at, _)| {
        let (before, after) = (&script[..at], &script[at + name.len()..]);
        (!name.is_empty() && !before.ends_with(in_word) && !after.starts_with(in_word)).then_some(before)
    })
}

/// In lower case and without white space.
pub(super) fn squeezed(script: &str) -> String {
    script.split_whitespace().collect::<String>().to_lowercase()
}

/// A script, and then those by which earlier steps set what it reads.
pub(super) fn with_origins<'a>(script: &'a str, earlier: impl DoubleEndedIterator<Item = &'a Note>) -> Vec<&'a str> {
    let (mut scripts, mut wants_payload) = (vec![script], script == "#[payload]");
    for note in earlier.rev().take(super::run::MAX_STEPS) {
        if wants_payload && note.element != "logger" && (note.payload().is_some() || note.variables().is_empty()) {
            scripts.extend(note.payload());
            wants_payload = false;
        }
        for (name, value) in note.variables() {
            if scripts.len() < MAX_ORIGINS && scripts.iter().any(|script| reads_variable(script, name)) {
                scripts.push(value);
            }
        }
    }
    scripts
}

/// Whether a value, given [with its origins](with_origins), is the time of the run.
///
/// In an origin, a clock that stands in for a missing value or stamps each row of a list does not count.
pub(super) fn is_from_clock(scripts: &[&str]) -> bool {
    let reads_clock = |script: &str| {
        let script = squeezed(script);
        CLOCKS.split_whitespace().any(|clock| script.contains(clock))
    };
    let Some((own, origins)) = scripts.split_first() else { return false };
    let mut origins = origins.iter().filter(|script| words(script, "map").next().is_none());
    reads_clock(own) || origins.any(|script| reads_clock(words(script, "default").next().unwrap_or(script)))
}
