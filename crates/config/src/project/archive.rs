//! Packaged apps: a Mule 4 `.jar`, a Mule 3 `.zip`, or a zipped project.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zip::ZipArchive;

use super::pom;
use crate::report::{Code, Refusal};
use crate::source::{MAX_FILE_SIZE, Span, has_extension};

const MAX_ENTRIES: usize = 50_000;
const MAX_BYTES: u64 = 512 << 20;
const MAX_DEPTH: usize = 50;
/// In an app's home, the checksum of each file that came from its archive.
const MANIFEST: &str = ".unpacked.json";

pub(super) fn is_archive(path: &Path) -> bool {
    has_extension(path, &["jar", "zip"]) && path.is_file()
}

/// The files of an archive, on disk.
pub(crate) struct Unpacked {
    archive: PathBuf,
    folder: PathBuf,
    _temporary: Option<TempDir>,
}

impl Unpacked {
    /// Unpacks into `home`, which lasts and keeps the files that the app has put there, or else into a temporary folder.
    pub fn open(path: &Path, home: Option<&Path>) -> Result<Self, Refusal> {
        let unpack = || {
            let mut archive = Archive::open(path)?;
            let (folder, temporary) = match home {
                Some(home) => (archive.install(home).map(|()| home.into())?, None),
                None => {
                    let temporary = tempfile::Builder::new().prefix("plimsoll-").tempdir().map_err(unwritable)?;
                    archive.extract(temporary.path(), |_| true)?;
                    (temporary.path().into(), Some(temporary))
                }
            };
            Ok(Self { archive: path.into(), folder, _temporary: temporary })
        };
        unpack().map_err(|problem: String| {
            (Code::BadArchive, Span::named(path.display()), format!("{} {problem}", path.display()))
        })
    }

    pub fn top(&self) -> PathBuf {
        self.folder.clone()
    }

    /// Names the archive in place of its folder.
    pub fn respell(&self, text: &str) -> String {
        text.replace(&self.folder.display().to_string(), &format!("{}!", self.archive.display()))
    }
}

/// The `artifactId` that an archive records, found without unpacking it.
pub(super) fn artifact_id(path: &Path) -> Result<Option<String>, String> {
    let named = |problem| format!("{} {problem}", path.display());
    let mut archive = Archive::open(path).map_err(named)?;
    if let Some(entry) = archive.files.get(pom::FILE) {
        let mut bytes = Vec::new();
        let content = archive.zip.by_index(entry.index).map_err(|error| named(damaged(error)))?;
        content.take(MAX_FILE_SIZE as u64).read_to_end(&mut bytes).map_err(|error| named(damaged(error)))?;
        return pom::artifact_id(&path.join(pom::FILE), &bytes);
    }
    let mut ids = archive.files.keys().filter_map(|name| {
        name.strip_prefix(pom::PACKAGED_FOLDER)?
            .strip_suffix("/pom.xml")?
            .rsplit('/')
            .next()
            .filter(|id| pom::is_plain(id))
    });
    Ok(ids.next().filter(|_| ids.next().is_none()).map(String::from))
}

struct Archive {
    zip: ZipArchive<BufReader<File>>,
    /// By their paths, none of which leads out of a folder.
    files: BTreeMap<String, Entry>,
}

struct Entry {
    index: usize,
    size: u64,
    checksum: u32,
}

/// Errors are clauses that follow the archive's name.
impl Archive {
    fn open(path: &Path) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| format!("can't be read: {error}"))?;
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        if zip.len() > MAX_ENTRIES {
            return Err(format!("has more than the limit of {MAX_ENTRIES} entries"));
        }
        let (mut files, mut total) = (BTreeMap::new(), 0_u64);
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            let written = entry.name().map_err(damaged)?.replace('\\', "/");
            let refuse = |problem: &str| format!("has the entry {:?}, which {problem}", format!("{written:.200}"));
            let parts: Vec<_> = written.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
            if written.starts_with('/') || parts.contains(&"..") || parts.iter().any(|it| it.get(1..2) == Some(":")) {
                return Err(refuse("leads out of its folder"));
            } else if entry.is_symlink() {
                return Err(refuse("is a link"));
            } else if entry.encrypted() {
                return Err(refuse("needs a password"));
            } else if parts.len() > MAX_DEPTH {
                return Err(refuse(&format!("is nested too deep: the limit is {MAX_DEPTH} folders")));
            } else if written.ends_with('/') || is_of_no_use(&parts) {
                continue;
            }
            total = total.saturating_add(entry.size());
            if total > MAX_BYTES {
                return Err(format!("expands to more than the limit of {} MiB", MAX_BYTES >> 20));
            }
            files.insert(parts.join("/"), Entry { index, size: entry.size(), checksum: entry.crc32() });
        }
        Ok(Self { zip, files: without_wrapper(files) })
    }

    fn extract(&mut self, folder: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<(), String> {
        for (name, entry) in self.files.iter().filter(|(name, _)| is_wanted(name)) {
            let path = folder.join(name);
            let mut file = make_parent(&path).and_then(|()| File::create_new(&path)).map_err(unwritable)?;
            // The limit was checked on the sizes that entries claim.
            let mut content = self.zip.by_index(entry.index).map_err(damaged)?.take(entry.size + 1);
            match io::copy(&mut content, &mut file) {
                Ok(size) if size == entry.size => {}
                Ok(_) => return Err(damaged(format_args!("{name:?} is not of the size that it claims"))),
                Err(error) => return Err(format!("can't be unpacked at {name:?}: {error}")),
            }
        }
        Ok(())
    }

    /// Brings `home` up to date. An unchanged file is left alone, so a listener does not meet it anew at each start.
    fn install(&mut self, home: &Path) -> Result<(), String> {
        fs::create_dir_all(home).map_err(unwritable)?;
        // Replicas may share a folder.
        let lock = File::create(home.join(".unpacking")).map_err(unwritable)?;
        lock.lock().map_err(unwritable)?;
        let manifest = fs::read(home.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let before: BTreeMap<String, u32> = manifest.unwrap_or_default();
        let after: BTreeMap<_, _> = self.files.iter().map(|(name, entry)| (name.clone(), entry.checksum)).collect();
        if before == after {
            return Ok(());
        }
        let is_new = |name: &str| before.get(name) != after.get(name);
        // A damaged archive must leave the last version whole.
        let staging = tempfile::Builder::new().prefix(".staging-").tempdir_in(home).map_err(unwritable)?;
        self.extract(staging.path(), is_new)?;
        let replace = || {
            for name in before.keys().filter(|name| !after.contains_key(*name)) {
                fs::remove_file(home.join(name))
                    .or_else(|error| if home.join(name).exists() { Err(error) } else { Ok(()) })?;
            }
            for name in after.keys().filter(|name| is_new(name)) {
                make_parent(&home.join(name))?;
                File::open(staging.path().join(name))?.sync_all()?;
                fs::rename(staging.path().join(name), home.join(name))?;
            }
            fs::write(staging.path().join(MANIFEST), serde_json::to_vec(&after)?)?;
            fs::rename(staging.path().join(MANIFEST), home.join(MANIFEST))
        };
        replace().map_err(unwritable)
    }
}

/// Java's libraries, Studio's copy of the sources, what macOS adds, and the names of our own records.
fn is_of_no_use(parts: &[&str]) -> bool {
    match parts {
        [] | ["__MACOSX", _, ..] | ["META-INF", "mule-src", ..] => true,
        [.., name] => name.ends_with(".jar") || name.starts_with(".unpack"),
    }
}

/// Zipping a project's folder puts that folder around its files.
fn without_wrapper(files: BTreeMap<String, Entry>) -> BTreeMap<String, Entry> {
    let wrapper = files.keys().next().and_then(|name| Some(format!("{}/", name.split_once('/')?.0)));
    match wrapper.filter(|wrapper| wrapper != "src/" && files.keys().all(|name| name.starts_with(wrapper))) {
        Some(wrapper) => files.into_iter().map(|(name, entry)| (name[wrapper.len()..].into(), entry)).collect(),
        None => files,
    }
}

fn make_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

fn damaged(error: impl std::fmt::Display) -> String {
    format!("is damaged, cut short or not a zip archive: {error}")
}

fn unwritable(error: io::Error) -> String {
    format!("can't be unpacked: {error}")
}
