//! Polls a file that only grows, such as a log, for new lines. A line's watermark is its offset.

use std::io::{self, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use plimsoll::sdk::{
    ElementSpec, Error, Guarantee, Item, Kind, MediaType, Message, Module, Parameter, Payload, PollContext,
    PollingSource, Settings, SourceInfo, async_trait,
};
use tokio::fs::File;
use tokio::io::{AsyncBufReadExt, AsyncSeekExt, BufReader};

const PAGE_LINES: usize = 1_000;

pub fn module() -> Module {
    let path = Parameter::new("path", Kind::Path, "The file to follow.").required();
    let spec = ElementSpec::new("lines:listener", "Runs the flow on each new line of a file.").parameters([path]);
    Module::new("lines", "urn:example:lines")
        .source(spec, |settings| Ok(Lines { path: settings.require("path", Settings::path)?, page_lines: PAGE_LINES }))
}

struct Lines {
    path: PathBuf,
    page_lines: usize,
}

#[async_trait]
impl PollingSource for Lines {
    fn info(&self) -> SourceInfo {
        // No line can show up before one that is there already, so there is nothing to look back for.
        SourceInfo::new(format!("lines of {}", self.path.display()), Guarantee::Exact).with_lookback(Duration::ZERO)
    }

    async fn poll(&self, context: &mut PollContext<'_>) -> Result<(), Error> {
        let window = context.window()?;
        let start = window.cursor.or(window.from.map(|from| from.value));
        let mut offset = start.and_then(|offset| offset.as_i64()).map_or(0, i64::unsigned_abs);
        let mut file = self.open_at(offset).await?;
        while !context.is_stopping() {
            let page = self.read_page(&mut file, &mut offset).await.map_err(|error| self.outage(&error))?;
            let is_last = page.len() < self.page_lines;
            context.accept_page(page, offset.into()).await?;
            if is_last {
                break;
            }
        }
        Ok(())
    }
}

impl Lines {
    async fn open_at(&self, offset: u64) -> Result<BufReader<File>, Error> {
        let mut file = File::open(&self.path).await.map_err(|error| self.outage(&error))?;
        if file.metadata().await.map_err(|error| self.outage(&error))?.len() < offset {
            let message = format!("{} has shrunk; `plimsoll state reset` reads it afresh", self.path.display());
            return Err(Error::new("LINES:TRUNCATED", message));
        }
        file.seek(SeekFrom::Start(offset)).await.map_err(|error| self.outage(&error))?;
        Ok(BufReader::new(file))
    }

    /// A line without its end is still being written, and is left for a later poll.
    async fn read_page(&self, file: &mut BufReader<File>, offset: &mut u64) -> io::Result<Vec<Item>> {
        let (mut page, mut line) = (Vec::new(), Vec::new());
        while page.len() < self.page_lines && file.read_until(b'\n', &mut line).await? > 0 && line.ends_with(b"\n") {
            let payload = Payload::bytes(line.trim_ascii_end().to_vec(), MediaType::TEXT);
            page.push(Item::new(Message::new(payload)).with_id(*offset).with_watermark(*offset));
            *offset += line.len() as u64;
            line.clear();
        }
        Ok(page)
    }

    fn outage(&self, error: &io::Error) -> Error {
        Error::outage("LINES:CONNECTIVITY", format_args!("{}: {error}", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use plimsoll_testkit::crash_test;

    use super::*;

    #[tokio::test]
    async fn each_whole_line_arrives_whenever_the_process_dies() {
        crash_test(async |rig| {
            let log = tempfile::NamedTempFile::new().unwrap();
            let source = || Lines { path: log.path().into(), page_lines: 2 };
            fs::write(&log, "one\ntwo\r\nthree\nfo").unwrap();
            assert_eq!(rig.poll(source).await, ["one", "two", "three"]);
            fs::write(&log, "one\ntwo\r\nthree\nfour\nfive\n").unwrap();
            assert_eq!(rig.poll(source).await, ["four", "five"]);
            assert!(rig.poll(source).await.is_empty() && rig.was_clean());
            fs::write(&log, "new\n").unwrap();
            assert!(rig.poll(source).await.is_empty() && !rig.was_clean());
        })
        .await;
    }
}
