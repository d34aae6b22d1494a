//! `plimsoll state`.

use std::path::Path;

use plimsoll_admin::{Admin, Edit, Entry, JobState, Kept, SourceState, ToValue};
use plimsoll_config::Purpose;
use plimsoll_dataweave::{CompileOptions, NoModules, Script};
use plimsoll_engine::value_or_text;
use plimsoll_model::App;
use plimsoll_sdk::value::Object;
use plimsoll_sdk::{Payload, Value, formats};

use super::eval::CommandLineHost;
use super::{Context, transfer};
use crate::Result;
use crate::arguments::{Format, State, StateName};
use crate::output::{count, plain, print_json, print_table, say, time};
use crate::state::operator;

pub(super) async fn run(context: &Context, command: State) -> Result<()> {
    match command {
        State::List { app } => list(context, &app).await,
        State::Get(name) => get(context, &name).await,
        State::Set { name, value } => edit(context, &name, Some(&value)).await,
        State::Reset(name) => edit(context, &name, None).await,
        State::Rewind { app, flow, by } => {
            let admin = operator(context.state_of(&app)?.open_or_empty()?);
            let watermark = admin.rewind(&context.load_to_run(&app)?, &flow, by).await?;
            say(format_args!("`{flow}` goes on after {watermark}"))
        }
        State::Log { app, name, before } => {
            match Admin::new(context.state_of(&app)?.open_or_empty()?).edits(name.as_deref(), before).await? {
                edits if context.options.format == Format::Json => print_json(&edits.to_value()),
                edits => print_edits(edits),
            }
        }
        State::Undo { app, id } => {
            let edit = operator(context.state_of(&app)?.open_or_empty()?).undo(id).await?;
            say(format_args!("`{}` is as it was before edit {id}", edit.subject))
        }
        State::Export { app, file } => transfer::export(&context.state_of(&app)?, &file).await,
        State::Import { app, file, replace } => transfer::import(&context.state_of(&app)?, &file, replace).await,
        State::Keep { app, flow, from } => {
            let admin = operator(context.state_of(&app)?.open_or_empty()?);
            match admin.keep(&context.load_to_run(&app)?, &flow, from.as_deref()).await? {
                Kept::Position => say(format_args!("`{flow}` goes on from the stored position")),
                Kept::Records => {
                    say(format_args!("`{flow}` goes on with the records of `{}`", from.as_deref().unwrap_or_default()))
                }
            }
        }
    }
}

async fn list(context: &Context, app: &Path) -> Result<()> {
    let admin = Admin::new(context.state_of(app)?.open_or_empty()?);
    let sources = admin.sources(app_if_it_loads(context, app).as_ref()).await?;
    let (jobs, entries) = (admin.jobs().await?, admin.entries(None).await?);
    if context.options.format == Format::Json {
        let flows = sources.iter().map(SourceState::to_value).collect::<Vec<_>>();
        let entries = entries.iter().map(Entry::to_value).collect::<Vec<_>>();
        let jobs = jobs.iter().map(JobState::to_value).collect::<Vec<_>>();
        let lists = [("flows", flows.into()), ("jobs", jobs.into()), ("entries", entries.into())];
        return print_json(&Object::from_iter(lists).into());
    }
    let source_row = |state: &SourceState| {
        let (waiting, parked) = (state.waiting.to_string(), state.parked.to_string());
        Ok([state.flow.clone(), state.source.clone(), watermark(state)?, waiting, parked])
    };
    let entry_row = |entry: &Entry| Ok([entry.store.clone(), entry.key.clone(), stored_value(entry)?]);
    if !sources.is_empty() || (jobs.is_empty() && entries.is_empty()) {
        let rows = sources.iter().map(source_row).collect::<Result<Vec<_>>>()?;
        print_table(["FLOW", "SOURCE", "WATERMARK", "WAITING", "PARKED"], &rows)?;
    }
    if !jobs.is_empty() {
        let row = |state: &JobState| {
            let instances = state.unfinished().count().to_string();
            [state.job.clone(), instances, state.waiting().to_string(), state.parked.to_string()]
        };
        print_table(["BATCH JOB", "INSTANCES", "WAITING", "PARKED"], &jobs.iter().map(row).collect::<Vec<_>>())?;
    }
    if !entries.is_empty() {
        print_table(["STORE", "KEY", "VALUE"], &entries.iter().map(entry_row).collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}

/// What a name on the command line stands for, with its present state.
enum Named {
    Flow(Option<Box<SourceState>>),
    Job(JobState),
    Key { store: String, present: Option<Entry> },
}

async fn resolve(admin: &Admin, app: Option<&App>, StateName { name, store, .. }: &StateName) -> Result<Named> {
    let mut entries = admin.entries(Some(name)).await?;
    if let Some(store) = store {
        return Ok(Named::Key {
            store: store.clone(),
            present: entries.into_iter().find(|entry| entry.store == *store),
        });
    }
    let is_flow = app.is_some_and(|app| app.flows.iter().any(|flow| flow.name == *name));
    // A position that can't be read is no reason to refuse its reset.
    let state = admin.source_state(app, name).await.or_else(|error| if is_flow { Ok(None) } else { Err(error) })?;
    match (entries.pop(), entries.pop()) {
        _ if is_flow || state.is_some() => Ok(Named::Flow(state.map(Box::new))),
        (Some(entry), None) => Ok(Named::Key { store: entry.store.clone(), present: Some(entry) }),
        (Some(one), Some(other)) => {
            Err(format!("`{name}` is a key in `{}` and in `{}`; choose with --store", other.store, one.store).into())
        }
        (None, _) => {
            admin.job_state(name).await?.map(Named::Job).ok_or_else(|| {
                format!("`{name}` is neither a flow nor a stored key; for a new key, add --store").into()
            })
        }
    }
}

async fn get(context: &Context, name: &StateName) -> Result<()> {
    let admin = Admin::new(context.state_of(&name.app)?.open_or_empty()?);
    let app = app_if_it_loads(context, &name.app);
    let (text, value) = match resolve(&admin, app.as_ref(), name).await? {
        Named::Flow(_) => match admin.source_state(app.as_ref(), &name.name).await? {
            Some(state) => (watermark(&state)?, state.to_value()),
            None => return Err(format!("the flow `{}` has no state", name.name).into()),
        },
        Named::Job(state) if context.options.format == Format::Json => return print_json(&state.to_value()),
        Named::Job(state) => return print_instances(&state),
        Named::Key { present: Some(entry), .. } => (stored_value(&entry)?, entry.to_value()),
        Named::Key { store, present: None } => return Err(format!("`{store}` has no key `{}`", name.name).into()),
    };
    if context.options.format == Format::Json { print_json(&value) } else { say(text) }
}

fn print_edits(edits: Vec<Edit>) -> Result<()> {
    let row = |it: Edit| {
        let (before, after) = (it.before.unwrap_or_default(), it.after.unwrap_or_default());
        let undo = if it.is_reversible { "possible" } else { "" };
        [it.id.to_string(), time(it.at), it.by, it.subject, it.action, before, after, undo.into()]
    };
    let rows: Vec<_> = edits.into_iter().map(row).collect();
    print_table(["ID", "AT", "BY", "NAME", "ACTION", "BEFORE", "AFTER", "UNDO"], &rows)
}

fn print_instances(state: &JobState) -> Result<()> {
    let rows = state.instances.iter().map(|it| {
        let name = if it.replay_of.is_some() { format!("{} (replay)", it.name) } else { it.name.clone() };
        let ended = it.ended_at.map(|at| format!("{at:.0}")).unwrap_or_default();
        let counts = [it.total, it.counts.successful, it.counts.failed, it.counts.not_run];
        let [total, successful, failed, not_run] = counts.map(|count| count.to_string());
        [name, format!("{:.0}", it.created_at), ended, total, successful, failed, not_run]
    });
    print_table(
        ["INSTANCE", "CREATED", "ENDED", "RECORDS", "SUCCESSFUL", "FAILED", "NOT RUN"],
        &rows.collect::<Vec<_>>(),
    )
}

/// Sets a value, or resets without one. It says what was there.
async fn edit(context: &Context, name: &StateName, value: Option<&str>) -> Result<()> {
    let state = context.state_of(&name.app)?;
    let loaded = context.load(&name.app, Purpose::Check);
    let named = resolve(&Admin::new(state.open_or_empty()?), loaded.app.as_ref(), name).await?;
    let (app, name) = (&name.app, &name.name);
    let (done, before) = match named {
        Named::Flow(present) => {
            let (app, admin) = (context.load_to_run(app)?, operator(state.open_or_create()?));
            let value = value.map(|text| plain(&value_or_text(&new_value(context, text, None)?))).transpose()?;
            let done = match &value {
                Some(value) => {
                    admin.set_watermark(&app, name, value).await.map(|()| format!("goes on after {value}"))?
                }
                None => format!("starts afresh: its next poll {}", admin.reset(&app, name).await?),
            };
            (done, present.as_deref().map(watermark))
        }
        Named::Job(_) if value.is_some() => return Err(format!("`{name}` is a batch job, which has no value").into()),
        Named::Job(_) => {
            let records = operator(state.open_or_create()?).abandon_job(&context.load_to_run(app)?, name).await?;
            (format!("is reset: {} deleted", count(records, "waiting record")), None)
        }
        Named::Key { store, present } => {
            let value = value.map(|text| new_value(context, text, present.as_ref())).transpose()?;
            operator(state.open_or_create()?).set_entry(&store, name, value.as_ref()).await?;
            if let Some(why) =
                loaded.stored_keys.why_unread(&store, name).filter(|_| loaded.app.is_some() && value.is_some())
            {
                tracing::warn!("{why}");
            }
            let done = if value.is_some() { "is set" } else { "is removed" };
            (done.into(), present.as_ref().map(stored_value))
        }
    };
    match before.transpose()?.filter(|before| !before.is_empty()) {
        Some(before) => say(format_args!("`{name}` {done}; it was {before}")),
        None => say(format_args!("`{name}` {done}")),
    }
}

/// Typed text in the type of the value that it replaces, since the flow compares and binds it as that.
fn new_value(context: &Context, text: &str, present: Option<&Entry>) -> Result<Payload> {
    let expression = text.strip_prefix("#[").and_then(|rest| rest.strip_suffix(']'));
    let source = match (expression, present.map(|entry| (&entry.value, entry.value.as_value()))) {
        (Some(expression), _) => expression.to_owned(),
        (None, Some((document, None))) => {
            let payload = Payload::bytes(text.as_bytes().to_vec(), document.media_type().clone());
            return Ok(formats::read(&payload).map(|_| payload.clone())?);
        }
        (None, Some((_, Some(value)))) if !value.is_null() => format!("text as {}", value.type_name()),
        (None, _) => return Ok(Value::from(text).into()),
    };
    let script = Script::compile(&source, &CompileOptions { inputs: &["text"], modules: &NoModules });
    let script =
        script.map_err(|errors| errors.into_iter().map(|error| error.message).collect::<Vec<_>>().join("; "))?;
    let result = script.run(&[Payload::from(Value::from(text))], &CommandLineHost(&context.options));
    Ok(result.map_err(|error| format!("{}; for a value of another type, write #[expression]", error.message))?)
}

fn app_if_it_loads(context: &Context, app: &Path) -> Option<App> {
    context.load(app, Purpose::Check).app
}

fn watermark(state: &SourceState) -> Result<String> {
    let position = &state.position;
    position.watermark.as_ref().map_or_else(|| Ok(position.start.clone().unwrap_or_default()), plain)
}

fn stored_value(entry: &Entry) -> Result<String> {
    plain(&value_or_text(&entry.value))
}
