//! `db:select` and `db:query-single`.

use plimsoll_sdk::value::Object;
use plimsoll_sdk::{
    BuildError, Call, Effect, Error, Message, Module, Operation, Payload, Settings, Value, async_trait,
};

use super::statement::Statement;
use crate::rows::{Intake, Rows};

pub(super) fn add_to(module: Module) -> Module {
    let select = Statement::spec_with_inputs("db:select", "Gives the rows of a query, as a stream of objects.");
    let single = Statement::spec_with_inputs("db:query-single", "Gives the first row of a query, or an empty object.");
    module.operation(select.with_streaming_strategy(), Select::build).operation(single, Select::build)
}

pub(crate) struct Select {
    statement: Statement,
    is_single: bool,
    may_write: bool,
}

impl Select {
    pub fn build(settings: &Settings) -> Result<Self, BuildError> {
        Ok(Self {
            statement: Statement::build(settings)?,
            is_single: settings.element() == "db:query-single",
            may_write: !settings.environment().is_sampling,
        })
    }
}

#[async_trait]
impl Operation for Select {
    fn effect(&self) -> Effect {
        if self.statement.writes { Effect::Remote } else { Effect::Read }
    }

    async fn run(&self, call: &mut Call<'_>) -> Result<Option<Message>, Error> {
        let statement = &self.statement;
        let (template, inputs) = (statement.template(call.arguments())?, statement.inputs(call.arguments())?);
        if template.writes && !self.may_write {
            return Err(Error::new("MULE:CRITICAL", "a test poll can't run a statement that would change something"));
        }
        let values = statement.bind(&template, &inputs)?;
        let limit = if self.is_single { Some(1) } else { statement.access.max_rows };
        // Only outside a transaction can a connection be given up, or replaced.
        let is_free = !template.writes && !template.changes_session && statement.access.join(call).await?.is_none();
        let intake = Intake { limit, may_abandon: is_free, ..Intake::default() };
        let reply = match is_free {
            true => statement.access.read_rows(&template.sql, &values, &intake).await?,
            false => statement.run(call, &template, &values, &intake).await?,
        };
        let rows = reply.results.into_iter().next();
        Ok(Some(Message::new(match self.is_single {
            true => Payload::value(rows.and_then(|rows| rows.last).unwrap_or_else(Object::new).into()),
            false => rows.map_or_else(|| Payload::value(Vec::<Value>::new().into()), Rows::into_payload),
        })))
    }
}
