//! Where a source has got to: a floor below which nothing new can appear, and a read in progress.
//!
//! Every item accepted at or above the floor has an entry in the store's seen set, so reading from
//! the floor again delivers only what is new. This module decides when the floor may rise. It does no I/O.

mod identity;
mod marks;
mod stored;
mod text_times;

use std::time::Duration;

use jiff::Timestamp;
use plimsoll_sdk::{Bound, Error, Observation, OpenWriter, Value, Window};

pub(crate) use identity::{digest, identity, listed_key, marked_key};
pub(crate) use marks::{Limit, Marks, watermark_error};
pub(crate) use text_times::{check_time_form, earlier_text, in_full};

/// A window with more items than this is read again once per lookback, not on every poll.
const LARGE_WINDOW: u64 = 10_000;

/// The floor steps past a watermark only if at least this many items share it.
const MANY_TIES: u64 = 1_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Position {
    /// A starting point given as text, until a watermark shows what type it must take.
    start: Option<(String, bool)>,
    /// Until then, a watermark of the position that an operator replaced with this one.
    former: Option<Value>,
    /// The lowest watermark that a writer who begins now can still commit.
    base: Limit,
    /// Writers that were open at the last observation, each with the lowest watermark it can commit.
    holds: Vec<(OpenWriter, Limit)>,
    /// Highest watermarks with the times they were observed, until the lookback has passed. Ascending.
    waiting: Vec<(Value, Timestamp)>,
    /// The highest watermark known, leaving out times in the future.
    pub highest: Option<Value>,
    read: Option<Read>,
    /// No seen entry is above this, so higher items need no lookup.
    pub seen_top: Option<Value>,
    /// No group of seen entries lies wholly below this.
    pub pruned_to: Limit,
    /// About how many items lie above `base`, and how many of them at `highest`.
    window_size: u64,
    ties: u64,
    /// When a large window was last read whole.
    reread_at: Option<Timestamp>,
    /// What the source left with its last complete read.
    pub memo: Option<Value>,
}

/// A read that has begun and not finished.
#[derive(Clone, Debug, PartialEq)]
struct Read {
    from: Limit,
    cursor: Option<Value>,
    /// Whether it covers only the top of a large window.
    is_partial: bool,
    began_at: Option<Timestamp>,
}

/// What raising the floor depends on.
#[derive(Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub marks: Marks<'a>,
    pub lookback: Duration,
}

impl Position {
    pub fn starting_at(text: &str, inclusive: bool) -> Self {
        Self { start: Some((text.into(), inclusive)), ..Self::default() }
    }

    /// An operator's position, from which polls deliver what is above `text`.
    pub fn after(text: &str, former: Option<Value>) -> Self {
        Self { former, ..Self::starting_at(text, false) }
    }

    /// A value that shows the type and the form of the source's watermarks.
    pub fn example(&self) -> Option<&Value> {
        self.highest.as_ref().or(self.base.as_ref().map(|bound| &bound.value)).or(self.former.as_ref())
    }

    /// Whether it says anything about which items were delivered.
    pub fn is_blank(&self) -> bool {
        self.start.is_none() && self.base.is_none() && self.highest.is_none()
    }

    pub fn pending_start(&self) -> Option<&str> {
        self.start.as_ref().map(|(text, _)| text.as_str())
    }

    pub fn open_writers(&self) -> impl Iterator<Item = &str> {
        self.holds.iter().map(|(writer, _)| writer.name())
    }

    pub fn cursor(&self) -> Option<&Value> {
        self.read.as_ref()?.cursor.as_ref()
    }

    /// The limit below which nothing new can appear, once the current read has finished.
    pub fn floor(&self, marks: Marks<'_>) -> Result<Limit, Error> {
        self.holds.iter().try_fold(self.base.clone(), |floor, (_, bound)| marks.lower(&floor, bound))
    }

    pub fn window(&self) -> Window {
        let mut window = Window::default();
        window.from = self.read.as_ref().map_or(&self.base, |read| &read.from).clone();
        window.cursor = self.cursor().cloned();
        window.unsettled = window.cursor.is_none() && self.holds.iter().any(|(_, bound)| bound.is_none());
        window.highest = self.highest.clone();
        window.start = self.pending_start().map(Into::into);
        window.raises_floor = window.from != self.base;
        window.memo = self.memo.clone();
        window
    }

    /// Gives the starting point the type of `mark`, and says whether there was one to give it to.
    pub fn resolve_start(&mut self, mark: &Value, marks: Marks<'_>) -> Result<bool, Error> {
        let Some((text, inclusive)) = &self.start else { return Ok(false) };
        if !inclusive {
            // An operator may have typed it when there was no watermark to check it by.
            check_time_form(text, mark)
                .map_err(|why| watermark_error(format_args!("{why}; use `plimsoll state set`")))?;
        }
        self.skip_to(Bound { value: marks.parse_like(text, mark)?, inclusive: *inclusive });
        (self.start, self.former) = (None, None);
        Ok(true)
    }

    /// Gives up everything below a bound, as only a first run may.
    pub fn skip_to(&mut self, bound: Bound) {
        let holds = self.holds.iter_mut().map(|(_, bound)| bound);
        for limit in holds.chain([&mut self.base]).chain(self.read.as_mut().map(|read| &mut read.from)) {
            *limit = Some(bound.clone());
        }
    }

    /// Begins a read, and raises the floor to where it will be when that read has finished.
    /// A read that has a cursor goes on as it was, since the items behind it may have no seen entries.
    pub fn observe(&mut self, observation: &Observation, now: Timestamp, rules: Rules<'_>) -> Result<(), Error> {
        if self.cursor().is_some() {
            return Ok(());
        }
        let marks = rules.marks;
        if let Some(highest) = &observation.highest {
            self.resolve_start(highest, marks)?;
        }
        let mut from = self.update_holds(&observation.open_writers, marks)?;
        if let Some(unfinished) = &self.read {
            from = marks.lower(&from, &unfinished.from)?;
        }
        let is_large = self.window_size.saturating_sub(self.ties) > LARGE_WINDOW;
        let is_partial = is_large
            && self.read.as_ref().is_none_or(|read| read.is_partial)
            && self.reread_at.is_some_and(|at| at <= now && !has_passed(rules.lookback, at, now));
        if is_partial {
            // What this read leaves out stays above the floor, for the next whole one.
            self.base = from;
            let top = self.highest.clone().map(|value| Bound { value, inclusive: true });
            from = marks.higher(&self.base, &top)?;
        }
        if let Some(highest) = &observation.highest {
            self.note_highest(highest, now, rules)?;
        }
        if !is_partial {
            self.raise_base(observation, now, rules)?;
            (self.window_size, self.ties, self.reread_at) = (0, 0, None);
        }
        self.read = Some(Read { from, cursor: None, is_partial, began_at: Some(now) });
        Ok(())
    }

    /// Replaces the holds, and gives the lowest watermark that can have appeared since the last read.
    fn update_holds(&mut self, open: &[OpenWriter], marks: Marks<'_>) -> Result<Limit, Error> {
        let (mut from, mut any_named) = (self.base.clone(), self.base.clone());
        for (writer, bound) in &self.holds {
            if !open.contains(writer) {
                from = marks.lower(&from, bound)?;
            }
            if matches!(writer, OpenWriter::Named(_)) {
                any_named = marks.lower(&any_named, bound)?;
            }
        }
        let bound_of = |writer: &OpenWriter| match self.holds.iter().find(|(known, _)| known == writer) {
            Some((_, bound)) => bound.clone(),
            None if matches!(writer, OpenWriter::Renamed(_)) => any_named.clone(),
            None => self.base.clone(),
        };
        self.holds = open.iter().map(|writer| (writer.clone(), bound_of(writer))).collect();
        Ok(from)
    }

    /// Starts the lookback of a highest watermark.
    pub fn note_highest(&mut self, highest: &Value, now: Timestamp, rules: Rules<'_>) -> Result<(), Error> {
        if !rules.marks.raise(&mut self.highest, highest)? {
            return Ok(());
        }
        self.ties = 0;
        // Dropping an entry only delays the floor, and keeps the list short however often we poll.
        if matches!(self.waiting[..], [.., (_, before), (_, last)] if !has_passed(rules.lookback / 32, before, last)) {
            self.waiting.pop();
        }
        self.waiting.push((highest.clone(), now));
        Ok(())
    }

    fn raise_base(&mut self, observation: &Observation, now: Timestamp, rules: Rules<'_>) -> Result<(), Error> {
        let Rules { marks, lookback } = rules;
        let Some(highest) = self.highest.clone() else { return Ok(()) };
        let waited = self.waiting.iter().take_while(|(_, at)| has_passed(lookback, *at, now)).count();
        let candidates = [
            self.waiting.drain(..waited).next_back().map(|(mark, _)| marks.resting_at(&mark)),
            marks.earlier(&highest, lookback).map(|mark| marks.resting_at(&mark)),
            observation.highest.clone().filter(|_| observation.settled).map(|value| Bound { value, inclusive: false }),
        ];
        for candidate in &candidates {
            self.base = marks.higher(&self.base, candidate)?;
        }
        let closed_before =
            observation.clock.as_ref().and_then(|(clock, unit)| marks.earlier(clock, lookback.saturating_add(*unit)));
        if let (Some(base), Some(closed_before)) = (&mut self.base, closed_before)
            && self.ties >= MANY_TIES
            && marks.compare(&base.value, &highest)?.is_eq()
            && marks.compare(&highest, &marks.resting_at(&closed_before).value)?.is_lt()
        {
            base.inclusive = false;
        }
        Ok(())
    }

    /// Counts an item of the current read toward the size of the window.
    pub fn count(&mut self, mark: &Value, is_new: bool, marks: Marks<'_>) -> Result<(), Error> {
        let is_counted = !is_new && self.read.as_ref().is_some_and(|read| read.is_partial);
        if !is_counted && marks.is_within(mark, &self.base)? {
            self.window_size += 1;
            if let Some(highest) = &self.highest {
                self.ties += u64::from(marks.compare(mark, highest)?.is_eq());
            }
        }
        Ok(())
    }

    pub fn set_cursor(&mut self, cursor: Option<Value>) {
        if let Some(read) = &mut self.read {
            read.cursor = cursor;
        }
    }

    /// Raises the floor by a time that the current read itself has found, once that read has offered its
    /// whole window. The time may stem from the read's last moment, so the read's length counts as lookback.
    pub fn close_behind(&mut self, highest: &Value, now: Timestamp, rules: Rules<'_>) -> Result<(), Error> {
        let began_at = self.read.as_ref().filter(|read| !read.is_partial).and_then(|read| read.began_at);
        let length = began_at.and_then(|began_at| Duration::try_from(now.duration_since(began_at)).ok());
        let closed = length.and_then(|length| rules.marks.earlier(highest, rules.lookback.saturating_add(length)));
        let base = rules.marks.higher(&self.base, &closed.map(|mark| rules.marks.resting_at(&mark)))?;
        if base != self.base {
            (self.base, self.window_size, self.ties) = (base, 0, 0);
        }
        Ok(())
    }

    /// Ends a read that offered its whole window.
    pub fn finish_read(&mut self, now: Timestamp) {
        if self.read.take().is_some_and(|read| !read.is_partial) && self.window_size > LARGE_WINDOW {
            self.reread_at = Some(now);
        }
    }
}

pub(crate) fn has_passed(duration: Duration, since: Timestamp, now: Timestamp) -> bool {
    Duration::try_from(now.duration_since(since)).is_ok_and(|passed| passed >= duration)
}
