//! A statement of an operation, and the values of its parameters.

use std::borrow::Cow;

use plimsoll_sdk::value::Object;
use plimsoll_sdk::{
    Argument, Arguments, BuildError, Call, ElementSpec, Error, Kind, Parameter, Placement, Settings, Value,
};

use super::jdbc_type::Types;
use crate::config::Access;
use crate::driver::Reply;
use crate::error::Fault;
use crate::mule3::Query;
use crate::rows::Intake;
use crate::sql::Template;

pub(super) struct Statement {
    pub access: Access,
    sql: Argument,
    /// Present in a Mule 3 app, whose SQL has its values in it.
    pub query: Option<Query>,
    /// Whether the SQL, as far as it is written out, changes data.
    pub writes: bool,
    /// Parsed once, unless the SQL is an expression.
    pub fixed: Option<Template>,
    inputs: Option<Argument>,
    types: Types,
}

impl Statement {
    /// An operation that takes SQL with parameters.
    pub fn spec(name: &'static str, help: &'static str) -> ElementSpec {
        super::spec(name, help).parameters([super::sql_parameter().required()]).children(Types::spec())
    }

    /// The same, with one set of values.
    pub fn spec_with_inputs(name: &'static str, help: &'static str) -> ElementSpec {
        let inputs = Parameter::new("input-parameters", Kind::Text, "An object with a value for each `:name`.");
        Self::spec(name, help).parameters([inputs.placed(Placement::Child).dynamic()])
    }

    pub fn build(settings: &Settings) -> Result<Self, BuildError> {
        let access = Access::read(settings)?;
        let dialect = access.address().dialect;
        let query = Query::read(settings, dialect)?;
        let fixed = settings.text("sql").map(|sql| Template::parse(sql, dialect));
        Ok(Self {
            sql: query.as_ref().map_or_else(|| settings.require("sql", Settings::argument), |query| Ok(query.sql))?,
            writes: fixed.as_ref().is_some_and(|it| it.writes) || query.as_ref().is_some_and(|it| it.writes),
            fixed,
            query,
            inputs: settings.argument("input-parameters"),
            types: Types::read(settings, "db:parameter-types"),
            access,
        })
    }

    pub fn text(&self, arguments: Arguments<'_>) -> Result<String, Error> {
        match &self.query {
            Some(query) => query.text(arguments),
            None => Ok(arguments.text(self.sql)?.into()),
        }
    }

    pub fn template(&self, arguments: Arguments<'_>) -> Result<Cow<'_, Template>, Error> {
        Ok(match &self.fixed {
            Some(template) => Cow::Borrowed(template),
            None => Cow::Owned(Template::parse(&self.text(arguments)?, self.access.address().dialect)),
        })
    }

    pub fn inputs(&self, arguments: Arguments<'_>) -> Result<Object, Error> {
        if let Some(query) = &self.query {
            return query.inputs(arguments);
        }
        match self.inputs.map(|inputs| arguments.value(inputs)).transpose()?.unwrap_or_default().into_plain() {
            Value::Null => Ok(Object::new()),
            other => as_inputs(&other).cloned(),
        }
    }

    /// The value for each placeholder in turn.
    pub fn bind(&self, template: &Template, inputs: &Object) -> Result<Vec<Value>, Error> {
        let value_of = |name: &String| {
            let missing = || Fault::Execution.error(format_args!("the input parameters have no value for :{name}"));
            let value = inputs.get(name).ok_or_else(missing)?;
            if value.as_array().is_some() && template.listed.contains(name) {
                return Err(Fault::Execution.error(format_args!(
                    "IN (:{name}) takes one value, not an array; give each its own parameter, or on PostgreSQL write = ANY(:{name})"
                )));
            }
            self.types.convert(name, value, &self.access.address().zone)
        };
        let mut values = Vec::with_capacity(template.parameters.len());
        template.parameters.iter().try_for_each(|name| value_of(name).map(|value| values.push(value)))?;
        Ok(values)
    }

    pub async fn run(
        &self,
        call: &mut Call<'_>,
        template: &Template,
        values: &[Value],
        intake: &Intake,
    ) -> Result<Reply, Error> {
        let mut session = self.access.lease(call).await?;
        session.is_clean &= !template.changes_session;
        session.query(&template.sql, values, intake).await
    }
}

pub(super) fn as_inputs(value: &Value) -> Result<&Object, Error> {
    value.as_object().ok_or_else(|| {
        let found = value.type_name();
        Error::new("MULE:EXPRESSION", format_args!("input parameters must be an Object, but these are of type {found}"))
    })
}
