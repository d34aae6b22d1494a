//! One poll's read of a table.
//!
//! Rows are fetched in chunks, each a statement of its own, and offered in pages. Neither ends between
//! two rows that have the same place in the order, so a key that is missing or not unique loses nothing.

use std::time::{Duration, Instant};

use plimsoll_sdk::value::Object;
use plimsoll_sdk::{Error, Item, ItemStatus, PollContext, Window};

use super::chunk::{Fetch, PAGE_ROWS};
use super::layout::{Layout, Mark};
use super::observe;
use super::queries::{Cursor, Query};
use crate::config::Access;
use crate::rows::{MEMORY_BYTES, Rows, size};

/// How long a first load waits for open transactions to end. It then has no need to remember each row.
const SETTLING: Duration = Duration::from_millis(500);

pub(super) struct Read<'a, 'c> {
    access: &'a Access,
    layout: &'a Layout,
    context: &'a mut PollContext<'c>,
    /// How many more new rows this poll may deliver.
    allowance: u64,
    page: Vec<Item>,
    page_bytes: usize,
}

impl<'a, 'c> Read<'a, 'c> {
    pub fn new(access: &'a Access, layout: &'a Layout, context: &'a mut PollContext<'c>) -> Self {
        let allowance = access.max_rows.unwrap_or(u64::MAX);
        Self { access, layout, context, allowance, page: Vec::new(), page_bytes: 0 }
    }

    pub async fn all_rows(&mut self) -> Result<(), Error> {
        let limit = self.access.max_rows.or(self.context.is_sampling().then_some(PAGE_ROWS));
        self.in_any_order(self.layout.all_rows(limit)).await
    }

    pub async fn new_rows(&mut self, mark: &Mark) -> Result<(), Error> {
        let window = self.observe(mark).await?;
        let from = window.from.map(|bound| Cursor::at(&bound, mark, self.layout.dialect));
        let resumed = window.cursor.map(|cursor| Cursor::from_value(&cursor, self.layout)).transpose()?;
        if !self.in_order(mark, resumed.or_else(|| from.clone())).await? {
            self.context.mark_incomplete();
        } else if let Some(query) = self.layout.unplaced_rows(mark, from.as_ref()) {
            self.in_any_order(query).await?;
        }
        Ok(())
    }

    async fn observe(&mut self, mark: &Mark) -> Result<Window, Error> {
        let began = Instant::now();
        loop {
            let chunk = self.fetch(observe::query(self.layout, mark)).wait().await?;
            let observation = observe::observation(self.layout, mark, chunk.rows.last.unwrap_or_default().values());
            let has_rows = observation.highest.is_some();
            let window = self.context.observe(observation)?;
            if !(has_rows && window.unsettled && window.from.is_none() && began.elapsed() < SETTLING) {
                return Ok(window);
            }
            tokio::time::sleep(SETTLING / 20).await;
        }
    }

    /// Offers the rows from `cursor` on, and says whether it got to the end.
    async fn in_order(&mut self, mark: &Mark, mut cursor: Option<Cursor>) -> Result<bool, Error> {
        let (mut limit, mut quickest_start) = (PAGE_ROWS, None);
        let mut fetch = self.fetch(self.layout.placed_rows(mark, cursor.as_ref(), limit));
        loop {
            let chunk = fetch.finish(self.context).await?;
            let Some(last) = &chunk.rows.last else { return Ok(true) };
            // A full chunk may have cut its last place in two, so those rows are left to the next.
            let end = self.cursor_at(last, chunk.rows.count == limit);
            if !end.inclusive {
                return self.offer(chunk.rows, &end).await;
            }
            let is_stuck = cursor.as_ref() == Some(&end);
            limit = if is_stuck { limit.saturating_mul(16) } else { chunk.next_size(&mut quickest_start) };
            fetch = self.fetch(self.layout.placed_rows(mark, Some(&end), limit));
            if !is_stuck && !self.offer(chunk.rows, &end).await? {
                return Ok(false);
            }
            cursor = Some(end);
        }
    }

    /// Offers the rows that come before `end`, and says whether it got to the last of them.
    async fn offer(&mut self, rows: Rows, end: &Cursor) -> Result<bool, Error> {
        let layout = self.layout;
        let mut previous = Object::new();
        for row in rows.into_objects() {
            let row = row?;
            if end.inclusive && layout.place(&row).eq(&end.place) {
                break;
            }
            if self.is_page_full(self.allowance.min(PAGE_ROWS)) && !layout.place(&row).eq(layout.place(&previous)) {
                self.send_page(&self.cursor_at(&row, true)).await?;
                if self.must_stop() {
                    return Ok(false);
                }
            }
            previous = row.clone();
            self.add(row);
        }
        self.send_page(end).await?;
        Ok(!end.inclusive || !self.must_stop())
    }

    async fn in_any_order(&mut self, query: Query) -> Result<(), Error> {
        let mut rows = self.fetch(query).finish(self.context).await?.rows.into_objects().peekable();
        while !self.context.is_stopping()
            && let Some(row) = rows.next()
        {
            self.add(row?);
            if self.is_page_full(PAGE_ROWS) || rows.peek().is_none() {
                let page = self.take_page();
                self.context.accept_all(page).await?;
            }
        }
        Ok(())
    }

    async fn send_page(&mut self, cursor: &Cursor) -> Result<(), Error> {
        let page = self.take_page();
        let statuses = self.context.accept_page(page, cursor.to_value()).await?;
        let accepted = statuses.into_iter().filter(|status| *status == ItemStatus::Accepted).count();
        self.allowance = self.allowance.saturating_sub(accepted as u64);
        Ok(())
    }

    fn add(&mut self, row: Object) {
        self.page_bytes += size(row.values());
        self.page.push(self.layout.item(row));
    }

    fn is_page_full(&self, rows: u64) -> bool {
        self.page.len() as u64 >= rows || self.page_bytes >= MEMORY_BYTES
    }

    fn take_page(&mut self) -> Vec<Item> {
        self.page_bytes = 0;
        let next = Vec::with_capacity(self.page.len().min(PAGE_ROWS as usize));
        std::mem::replace(&mut self.page, next)
    }

    fn must_stop(&self) -> bool {
        self.allowance == 0 || self.context.is_stopping()
    }

    fn cursor_at(&self, row: &Object, inclusive: bool) -> Cursor {
        Cursor { place: self.layout.place(row).cloned().collect(), inclusive }
    }

    fn fetch(&self, query: Query) -> Fetch {
        Fetch::start(self.access, self.layout, query)
    }
}
