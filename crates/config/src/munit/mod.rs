//! Test suites: where their files are, and the functions that their scripts can call.

mod resources;

use std::path::{Path, PathBuf};

use plimsoll_dataweave::Modules;

pub(crate) use self::resources::inline_resources;
use crate::project::{FLOWS_FOLDER, MULE_3_FLOWS_FOLDER};
use crate::source::{has_extension, is_yaml};
use crate::tree::xml;

const MAVEN_SUITES: &str = "src/test/munit";
const MAVEN_RESOURCES: &str = "src/test/resources";
const PLAIN_SUITES: &str = "tests";

/// MUnit 1's functions.
pub(crate) const MEL_FUNCTIONS: &str = include_str!("matchers.mel");

/// A suite to load with an app.
#[derive(Clone, Debug)]
pub struct UnderTest {
    /// One of the app's [`suites`].
    pub suite: PathBuf,
    /// The flows that keep their sources.
    pub sources: Vec<String>,
    /// Which of its parameterizations applies, if it has any.
    pub parameterization: usize,
}

/// The folder of an app's suites.
pub fn suites_folder(app: &Path) -> PathBuf {
    let is_flows = |folder: &&Path| [FLOWS_FOLDER, MULE_3_FLOWS_FOLDER].iter().any(|flows| folder.ends_with(flows));
    let top = match app.ancestors().find(is_flows) {
        _ if app.is_dir() => app,
        Some(flows) => flows.ancestors().nth(3).unwrap_or(flows),
        None => app.parent().unwrap_or(app),
    };
    top.join(if top.join("src/main").is_dir() { MAVEN_SUITES } else { PLAIN_SUITES })
}

/// An app's suite files, in order. A file that can't be read counts, so that loading it says why.
pub fn suites(app: &Path) -> Result<Vec<PathBuf>, String> {
    let (top, mut found) = (suites_folder(app), Vec::new());
    let mut folders: Vec<_> = top.is_dir().then(|| top.clone()).into_iter().collect();
    while let Some(folder) = folders.pop() {
        let unreadable = |error| format!("{} can't be read: {error}", folder.display());
        for entry in folder.read_dir().map_err(unreadable)? {
            let (path, kind) = entry.and_then(|it| Ok((it.path(), it.file_type()?))).map_err(unreadable)?;
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                continue;
            }
            match kind.is_dir() {
                true if path == top.join("resources") => {}
                true => folders.push(path),
                false => found.extend(is_suite(&path).then_some(path)),
            }
        }
    }
    found.sort();
    Ok(found)
}

/// Other XML there is data, or is imported by suites.
fn is_suite(path: &Path) -> bool {
    let has_tests = |root: crate::tree::Element| {
        let is_config = |name: &crate::tree::Name| name.local == "config" && name.namespace.ends_with("/munit");
        root.children.iter().any(|child| child.name.local == "test" || is_config(&child.name))
    };
    is_yaml(path) || (has_extension(path, &["xml"]) && xml::read(path).map_or(true, has_tests))
}

/// Folders whose resources come before the app's own.
pub(crate) fn resource_roots(app: &Path) -> Vec<PathBuf> {
    let suites = suites_folder(app);
    let resources = match suites.ancestors().nth(3).filter(|_| suites.ends_with(MAVEN_SUITES)) {
        Some(top) => top.join(MAVEN_RESOURCES),
        None => suites.join("resources"),
    };
    vec![resources, suites]
}

/// An app's modules, and MUnit's if it is under test.
pub(crate) struct WithLibrary<'a> {
    pub own: &'a dyn Modules,
    pub is_under_test: bool,
}

impl Modules for WithLibrary<'_> {
    fn source(&self, path: &str) -> Option<String> {
        match path {
            "MunitTools.dwl" if self.is_under_test => Some(include_str!("MunitTools.dwl").into()),
            "dw/test/Asserts.dwl" if self.is_under_test => Some(include_str!("Asserts.dwl").into()),
            _ => self.own.source(path),
        }
    }
}
