use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::runtime::{Host, Receipts};
use plimsoll_sdk::{Arguments, Payload, Services, async_trait};

use super::*;

type Notes = BTreeMap<String, Payload>;

/// A state that remembers each version of its notes, as a kill at that moment would have left them.
#[derive(Default)]
struct State {
    notes: Mutex<Notes>,
    history: Mutex<Vec<Notes>>,
    /// How many more writes it takes, if it is to fail.
    writes_left: Mutex<Option<usize>>,
}

#[async_trait]
impl Host for State {
    fn now(&self) -> Timestamp {
        Timestamp::UNIX_EPOCH
    }

    async fn get(&self, _: &str, key: &str) -> Result<Option<Payload>, Error> {
        Ok(self.notes.lock().get(key).cloned())
    }

    async fn put(&self, _: &str, key: &str, value: &Payload, _: bool) -> Result<bool, Error> {
        if let Some(left) = &mut *self.writes_left.lock() {
            *left = left.checked_sub(1).ok_or_else(|| Error::outage("MULE:UNKNOWN", "the state is full"))?;
        }
        let mut notes = self.notes.lock();
        notes.insert(key.into(), value.clone());
        self.history.lock().push(notes.clone());
        Ok(true)
    }

    async fn remove(&self, _: &str, key: &str) -> Result<bool, Error> {
        Ok(self.notes.lock().remove(key).is_some())
    }

    async fn keys(&self, _: &str) -> Result<Vec<String>, Error> {
        Ok(self.notes.lock().keys().cloned().collect())
    }

    async fn trim(&self, _: &str, _: Option<Timestamp>, _: Option<u64>) -> Result<(), Error> {
        unreachable!("appends never trim")
    }
}

/// One life of a process that appends to one file.
struct Run {
    state: Arc<State>,
    appender: Appender,
    receipts: Receipts,
}

impl Run {
    fn new(path: &Path, notes: Notes) -> Self {
        let state = Arc::new(State { notes: notes.into(), ..State::default() });
        Self { state, appender: Appender::new(path.into()), receipts: Receipts::default() }
    }

    async fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let services = Services::new(self.state.clone());
        self.appender.append(bytes, &mut Call::new(Arguments::new(&[]), &services, &mut self.receipts)).await
    }

    /// Appends durably and ends. Returns the notes that were stored on the way.
    async fn finish_with(mut self, bytes: &[u8]) -> Vec<Notes> {
        self.append(bytes).await.unwrap();
        self.receipts.settle().await.unwrap();
        assert!(self.state.notes.lock().is_empty());
        self.state.history.lock().clone()
    }
}

/// Buffers share one budget, so a test that fills it would flush those of another.
async fn alone() -> (tokio::sync::MutexGuard<'static, ()>, tempfile::TempDir, PathBuf) {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().canonicalize().unwrap().join("out");
    (TURN.lock().await, folder, path)
}

fn numbers(length: usize) -> Vec<u8> {
    (0..).flat_map(|number: u32| format!("{number}\n").into_bytes()).take(length).collect()
}

fn size(path: &Path) -> usize {
    path.metadata().unwrap().len() as usize
}

#[tokio::test]
async fn records_wait_for_one_receipt_and_keep_their_order() {
    let (_turn, _folder, path) = alone().await;
    let (mut run, mut other) = (Run::new(&path, Notes::new()), Run::new(&path, Notes::new()));
    run.append(b"1").await.unwrap();
    other.append(b"2").await.unwrap();
    run.append(b"3").await.unwrap();
    assert_eq!((size(&path), run.receipts.len()), (0, 1));
    let large = numbers(LARGE_RECORD as usize + 1);
    run.append(&large).await.unwrap();
    run.finish_with(b"4").await;
    assert!(fs::read(&path).unwrap() == [b"123", &large[..], b"4"].concat());
}

#[tokio::test]
async fn a_note_is_dropped_by_the_last_of_the_appends_that_follow_it() {
    let (_turn, _folder, path) = alone().await;
    let mut first = Run::new(&path, Notes::new());
    let mut second = Run { state: first.state.clone(), ..Run::new(&path, Notes::new()) };
    let long = numbers(10_000);
    first.append(&long).await.unwrap();
    let meanwhile = async {
        while second.state.history.lock().is_empty() {
            tokio::task::yield_now().await;
        }
        second.append(b"1").await
    };
    tokio::try_join!(first.receipts.settle(), meanwhile).unwrap();
    assert_eq!(second.finish_with(b"2").await.len(), 1);
    assert!(fs::read(&path).unwrap() == [&long[..], b"12"].concat());
}

#[tokio::test]
async fn a_torn_append_is_removed_wherever_it_was_cut() {
    let (_turn, _folder, path) = alone().await;
    let (before, record) = (numbers(700), numbers(9_000));
    fs::write(&path, &before).unwrap();
    let notes = Run::new(&path, Notes::new()).finish_with(&record).await.remove(0);
    let whole = fs::read(&path).unwrap();
    for cut in (1024..whole.len()).step_by(512).chain([before.len(), whole.len()]) {
        fs::write(&path, &whole[..cut]).unwrap();
        Run::new(&path, notes.clone()).finish_with(b"next").await;
        let kept = if cut == whole.len() { &whole } else { &before };
        assert!(fs::read(&path).unwrap() == [kept, &b"next"[..]].concat(), "cut at {cut}");
    }
}

#[tokio::test]
async fn an_append_of_several_pieces_is_removed_whole() {
    let (_turn, _folder, path) = alone().await;
    const PIECE: usize = 8 << 20;
    fs::write(&path, "kept").unwrap();
    let history = Run::new(&path, Notes::new()).finish_with(&vec![b'x'; PIECE + 10_000]).await;
    let whole = fs::read(&path).unwrap();
    for (note, cut) in [(0, PIECE), (1, PIECE), (1, PIECE + 4096)] {
        fs::write(&path, &whole[..cut]).unwrap();
        Run::new(&path, history[note].clone()).finish_with(b", next").await;
        assert!(fs::read(&path).unwrap() == b"kept, next", "note {note}, cut at {cut}");
    }
}

#[tokio::test]
async fn a_repair_never_removes_what_another_program_wrote() {
    let (_turn, _folder, path) = alone().await;
    let record = numbers(9_000);
    let notes = Run::new(&path, Notes::new()).finish_with(&record).await.remove(0);
    for theirs in [[&record[..4096], b"theirs\n"].concat(), [&record[..4096], &[b'y'; 512]].concat(), vec![b'y'; 4096]]
    {
        fs::write(&path, &theirs).unwrap();
        Run::new(&path, notes.clone()).finish_with(b"next").await;
        assert!(fs::read(&path).unwrap() == [&theirs[..], b"next"].concat());
    }
}

#[tokio::test]
async fn a_torn_file_is_repaired_although_the_next_append_goes_elsewhere() {
    let (_turn, _folder, monday) = alone().await;
    let notes = Run::new(&monday, Notes::new()).finish_with(&numbers(9_000)).await.remove(0);
    fs::write(&monday, numbers(4096)).unwrap();
    Run::new(&monday.with_file_name("tuesday"), notes).finish_with(b"next").await;
    assert_eq!(size(&monday), 0);
}

#[tokio::test]
async fn a_failed_flush_keeps_its_records_until_memory_is_full() {
    let (_turn, _folder, path) = alone().await;
    let mut run = Run::new(&path, Notes::new());
    run.append(b"first").await.unwrap();
    fs::remove_file(&path).unwrap();
    fs::create_dir(&path).unwrap();
    let error = run.receipts.settle().await.unwrap_err();
    assert!(error.is_outage() && error.message().contains("out: Is a directory"), "{error}");

    let (record, mut accepted) = (numbers(100_000), 0);
    while run.append(&record).await.is_ok() {
        accepted += 1;
        assert!(accepted < 100, "the buffer has no limit");
    }
    fs::remove_dir(&path).unwrap();
    run.finish_with(b"last").await;
    assert!(fs::read(&path).unwrap() == [b"first", &record.repeat(accepted)[..], b"last"].concat());
}

#[tokio::test]
async fn an_append_that_fails_halfway_is_undone() {
    let (_turn, _folder, path) = alone().await;
    fs::write(&path, "kept").unwrap();
    let mut run = Run::new(&path, Notes::new());
    *run.state.writes_left.lock() = Some(1);
    assert!(run.append(&vec![b'x'; 9 << 20]).await.unwrap_err().is_outage());
    assert_eq!(fs::read_to_string(&path).unwrap(), "kept");
}

#[tokio::test]
async fn records_follow_the_name_when_the_file_is_rotated() {
    let (_turn, _folder, path) = alone().await;
    let mut run = Run::new(&path, Notes::new());
    run.append(b"old").await.unwrap();
    run.receipts.settle().await.unwrap();
    run.append(b"new").await.unwrap();
    fs::rename(&path, path.with_extension("1")).unwrap();
    File::create(&path).unwrap().write_all(b"header ").unwrap();
    flush_below(path.parent().unwrap()).await.unwrap();
    assert_eq!([path.with_extension("1"), path].map(|path| fs::read_to_string(path).unwrap()), ["old", "header new"]);
}
