//! `plimsoll test`.

mod report;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use plimsoll_config::{Purpose, UnderTest};
use plimsoll_engine::{Outcome, TestSession};
use plimsoll_model::App;
use plimsoll_store::{SqliteStore, Store};

use self::report::{Case, Report};
use super::Context;
use crate::{Result, output};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    app: PathBuf,
    /// Run only the tests that have this text in their name or their suite's
    filter: Option<String>,
    /// Run only the tests with one of these tags
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Also write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

pub(super) async fn run(context: &Context, arguments: Arguments) -> Result<ExitCode> {
    plimsoll_config::app_name(&arguments.app)?;
    let (folder, files) = (plimsoll_config::suites_folder(&arguments.app), plimsoll_config::suites(&arguments.app)?);
    if files.is_empty() {
        return Err(format!("there is no test suite in {}", folder.display()).into());
    }
    let report = Report::new(context.options.format);
    let mut tester = Tester { context, arguments: &arguments, report, shown: HashSet::new() };
    let mut unloaded = 0;
    for file in &files {
        let name = file.strip_prefix(&folder).unwrap_or(file).display().to_string();
        tester.report.begin_suite(&name);
        if let Err(problem) = tester.run_file(file, &name).await {
            unloaded += 1;
            tester.report.add(Case::new("(suite)", Some(Outcome::Broke(problem.to_string())), Instant::now()))?;
        }
    }
    if tester.report.is_empty() {
        return Err("no test fits the filter and the tags".into());
    }
    if let Some(path) = &arguments.junit {
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        let written = folder.and_then(|()| std::fs::write(path, tester.report.junit()));
        written.map_err(|error| format!("{}: {error}", path.display()))?;
    }
    let has_passed = tester.report.finish()?;
    Ok(ExitCode::from(if unloaded > 0 { 2 } else { u8::from(!has_passed) }))
}

struct Tester<'a> {
    context: &'a Context,
    arguments: &'a Arguments,
    report: Report,
    /// The app is loaded for each suite, and its diagnostics are shown once.
    shown: HashSet<String>,
}

/// A suite's state, and the app without sources while that is running.
struct Stage<'a> {
    file: &'a Path,
    parameterization: usize,
    store: Arc<dyn Store>,
    session: Option<TestSession>,
}

impl Tester<'_> {
    fn load(&mut self, stage: &Stage<'_>, sources: &[String]) -> Result<App> {
        // A source can't be mocked, so with one the app needs all that a run would.
        let purpose = if sources.is_empty() { Purpose::Test } else { Purpose::Run };
        let options = plimsoll_config::Options { unpack_into: None, ..self.context.load_options(purpose) };
        let under_test =
            UnderTest { suite: stage.file.into(), sources: sources.into(), parameterization: stage.parameterization };
        let mut loaded = plimsoll_config::load_suite(&self.arguments.app, &under_test, &options);
        loaded.diagnostics.retain(|it| self.shown.insert(format!("{} {} {}", it.severity, it.place, it.message)));
        output::complain(loaded.render(output::has_colour(&io::stderr())));
        Ok(loaded.app.inspect(output::hide_secrets_of).ok_or("the app can't be loaded with this suite")?)
    }

    async fn session<'s>(&mut self, stage: &'s mut Stage<'_>) -> Result<&'s TestSession> {
        let session = match stage.session.take() {
            Some(session) => session,
            None => TestSession::open(self.load(stage, &[])?, stage.store.clone()).await?,
        };
        Ok(stage.session.insert(session))
    }

    async fn run_file(&mut self, file: &Path, name: &str) -> Result<()> {
        for parameterization in 0.. {
            let stage = Stage { file, parameterization, store: SqliteStore::in_memory()?.into(), session: None };
            let app = self.load(&stage, &[])?;
            let names = app.suite.as_ref().map(|suite| suite.parameterizations.clone()).unwrap_or_default();
            let name = names.get(parameterization).map_or_else(|| name.into(), |own| format!("{name}[{own}]"));
            self.report.begin_suite(&name);
            self.run_suite(stage, app, &name).await?;
            if parameterization + 1 >= names.len() {
                break;
            }
        }
        Ok(())
    }

    async fn run_suite(&mut self, mut stage: Stage<'_>, App { suite, flows, .. }: App, name: &str) -> Result<()> {
        let (suite, Arguments { filter, tags, .. }) = (suite.unwrap_or_default(), self.arguments);
        let chosen = suite.tests.iter().enumerate().map(|(index, test)| (index, test, &flows[test.flow.0].name));
        let chosen: Vec<_> = chosen
            .filter(|(_, _, own)| filter.as_ref().is_none_or(|part| own.contains(part) || name.contains(part)))
            .filter(|(_, test, _)| tags.is_empty() || tags.iter().any(|tag| test.tags.contains(tag)))
            .collect();
        let has_work = chosen.iter().any(|(_, test, _)| !test.is_ignored);
        let is_ready = has_work && self.run_hooks(&mut stage, "(before-suite)", &suite.before_suite).await?;
        for (index, test, name) in chosen {
            let began = Instant::now();
            let outcome = match is_ready && !test.is_ignored {
                true => Some(self.run_test(&mut stage, index, &test.sources).await?),
                false => None,
            };
            self.report.add(Case::new(name, outcome, began))?;
        }
        if has_work {
            self.run_hooks(&mut stage, "(after-suite)", &suite.after_suite).await?;
        }
        stage.close().await;
        Ok(())
    }

    /// Says whether they went well. Only a failure is reported.
    async fn run_hooks(&mut self, stage: &mut Stage<'_>, name: &str, hooks: &[plimsoll_model::FlowId]) -> Result<bool> {
        let began = Instant::now();
        let outcome =
            if hooks.is_empty() { Outcome::Passed } else { self.session(stage).await?.run_hooks(hooks).await };
        let has_passed = outcome == Outcome::Passed;
        if !has_passed {
            self.report.add(Case::new(name, Some(outcome), began))?;
        }
        Ok(has_passed)
    }

    async fn run_test(&mut self, stage: &mut Stage<'_>, index: usize, sources: &[String]) -> Result<Outcome> {
        if !sources.is_empty() {
            stage.close().await;
            stage.session = Some(TestSession::open(self.load(stage, sources)?, stage.store.clone()).await?);
        }
        let outcome = self.session(stage).await?.run_test(index).await;
        if !sources.is_empty() || matches!(outcome, Outcome::TimedOut(_)) {
            stage.close().await;
        }
        Ok(outcome)
    }
}

impl Stage<'_> {
    async fn close(&mut self) {
        if let Some(session) = self.session.take() {
            session.close().await;
        }
    }
}
