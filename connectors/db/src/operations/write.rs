//! `db:insert`, `db:update` and `db:delete`.

use std::sync::Arc;

use plimsoll_sdk::value::{self, Object};
use plimsoll_sdk::{
    BuildError, Call, Effect, ElementSpec, Error, Kind, Message, Module, Operation, Parameter, Settings, Value,
    async_trait,
};

use super::gathering::Gathering;
use super::statement::Statement;
use crate::config::{items, list};
use crate::driver::Reply;
use crate::rows::Intake;
use crate::sql::{Dialect, Name, Template};

pub(crate) const KEY_NAMES: &str = "db:auto-generated-keys-column-names";
pub(crate) const KEY_INDEXES: &str = "db:auto-generated-keys-column-indexes";

pub(super) fn add_to(module: Module) -> Module {
    let with_keys = |name, help| {
        let column = |name, kind| {
            ElementSpec::new(name, "One column.").parameters([Parameter::new("value", kind, "Which.").required()])
        };
        Statement::spec_with_inputs(name, help)
            .parameters(
                [Parameter::new("autoGenerateKeys", Kind::Boolean, "Fill in `generatedKeys`.").default("false")],
            )
            .children(list(KEY_NAMES, "Which keys, by name.", column("db:auto-generated-keys-column-name", Kind::Text)))
            .children(list(
                KEY_INDEXES,
                "Which keys, from 1.",
                column("db:auto-generated-keys-column-index", Kind::Count),
            ))
    };
    module
        .operation(with_keys("db:insert", "Inserts rows, and gives `affectedRows` and `generatedKeys`."), Write::build)
        .operation(with_keys("db:update", "Changes rows, and gives `affectedRows` and `generatedKeys`."), Write::build)
        .operation(Statement::spec_with_inputs("db:delete", "Deletes rows, and gives their number."), Write::build)
}

pub(crate) struct Write {
    statement: Statement,
    gives_only_count: bool,
    keys: Option<Keys>,
    gathering: Option<Arc<Gathering>>,
    /// The fields of a result, and the `generatedKeys` of one that has none.
    blank: (value::Keys, Object),
}

/// The columns that `generatedKeys` is to have. With none named, it has all that the database gives.
struct Keys {
    names: Vec<Name>,
    indexes: Vec<u64>,
}

impl Write {
    pub fn build(settings: &Settings) -> Result<Self, BuildError> {
        let name =
            |item: &Settings| Name::parse(item.require("value", Settings::text)?).map_err(|e| item.error("value", e));
        let keys = Keys {
            names: items(settings, KEY_NAMES).iter().map(name).collect::<Result<_, _>>()?,
            indexes: items(settings, KEY_INDEXES).iter().filter_map(|item| item.count("value")).collect(),
        };
        let (statement, keys) = (Statement::build(settings)?, settings.boolean("autoGenerateKeys").then_some(keys));
        let fixed = statement.fixed.as_ref().filter(|_| keys.is_none());
        Ok(Self {
            gathering: fixed.and_then(|template| Gathering::of(&statement.access, template)),
            blank: (value::Keys::new(["affectedRows", "generatedKeys"]), Object::new()),
            statement,
            gives_only_count: settings.element() == "db:delete",
            keys,
        })
    }

    async fn execute(&self, call: &mut Call<'_>, template: &Template, inputs: &Object) -> Result<Reply, Error> {
        let (statement, values) = (&self.statement, self.statement.bind(template, inputs)?);
        if let Some(gathering) = &self.gathering
            && statement.access.join(call).await?.is_none()
            && let Some(affected) = gathering.join(&values).await?
        {
            return Ok(Reply { affected, ..Reply::default() });
        }
        Box::pin(statement.run(call, template, &values, &Intake { limit: Some(1), ..Intake::default() })).await
    }
}

impl Keys {
    fn is_all(&self) -> bool {
        self.names.is_empty() && self.indexes.is_empty()
    }

    /// The names are those that each database's JDBC driver gives.
    fn of(&self, reply: Reply, dialect: Dialect) -> Object {
        let Some((row, _)) = reply.results.into_iter().next().and_then(|rows| rows.first) else {
            let name = if dialect == Dialect::MySql { "GENERATED_KEY" } else { "last_insert_rowid()" };
            return reply.inserted_id.map(|id| (name, id)).into_iter().collect();
        };
        let is_wanted = |name: &str, index: u64| {
            self.is_all()
                || self.indexes.contains(&index)
                || self.names.iter().any(|wanted| wanted.last.text.eq_ignore_ascii_case(name))
        };
        let fields = row.iter().zip(1..).filter(|((key, _), index)| is_wanted(key.as_str(), *index));
        fields.map(|((key, value), _)| (key, value.clone())).collect()
    }
}

#[async_trait]
impl Operation for Write {
    fn effect(&self) -> Effect {
        Effect::Remote
    }

    async fn run(&self, call: &mut Call<'_>) -> Result<Option<Message>, Error> {
        let (statement, dialect) = (&self.statement, self.statement.access.address().dialect);
        let (mut template, inputs) = (statement.template(call.arguments())?, statement.inputs(call.arguments())?);
        let needs_row = |keys: &Keys| dialect == Dialect::Postgres || (dialect == Dialect::Sqlite && !keys.is_all());
        if self.keys.as_ref().is_some_and(needs_row) && !template.has_returning {
            template.to_mut().sql.push_str(" RETURNING *");
        }
        let reply = self.execute(call, &template, &inputs).await?;
        let affected = Value::from(reply.affected);
        if self.gives_only_count {
            return Ok(Some(Message::new(affected)));
        }
        let (fields, no_keys) = &self.blank;
        let keys = self.keys.as_ref().map_or_else(|| no_keys.clone(), |keys| keys.of(reply, dialect));
        if statement.query.is_some() {
            // Mule 3 gives the count or else the keys, as rows.
            let rows = || Value::from(Vec::from_iter((!keys.is_empty()).then(|| Value::from(keys))));
            return Ok(Some(Message::new(if self.keys.is_some() { rows() } else { affected })));
        }
        let result = Object::with_keys(fields.clone(), vec![affected, keys.into()]);
        Ok(Some(Message::new(Value::from(result))))
    }
}
