//! `db:stored-procedure`.
//!
//! Both servers take a null in the place of each output, and send all outputs back as a last result of one row.

use plimsoll_sdk::value::Object;
use plimsoll_sdk::{
    Argument, BuildError, Call, Effect, ElementSpec, Error, Kind, Message, Module, Operation, Parameter, Settings,
    Value, async_trait,
};

use super::jdbc_type::Types;
use super::statement::Statement;
use crate::config::{items, list};
use crate::error::Fault;
use crate::rows::Intake;
use crate::sql::{Dialect, Template, Token, tokens};

const IS_PROCEDURE: &str = "SELECT EXISTS (SELECT FROM pg_proc, parse_ident($1) part WHERE prokind = 'p' AND proname = part[cardinality(part)])";

pub(super) fn add_to(module: Module) -> Module {
    let in_out = ElementSpec::new("db:in-out-parameter", "One parameter.").parameters([
        Parameter::new("key", Kind::Text, "Its name.").required(),
        Parameter::new("value", Kind::Text, "The value that goes in.").required().dynamic(),
    ]);
    let help = "Calls a procedure or function. Gives its outputs by name, and its rows as `resultSet1` and so on.";
    let spec = Statement::spec_with_inputs("db:stored-procedure", help)
        .children(list("db:in-out-parameters", "Parameters that go in and come out.", in_out))
        .children(list("db:output-parameters", "Parameters that come out.", Types::item("db:output-parameter")));
    module.operation(spec, Procedure::build)
}

pub(crate) struct Procedure {
    statement: Statement,
    in_out: Vec<(String, Argument)>,
    outputs: Types,
}

/// `call name(arguments)`, or JDBC's `{call name(arguments)}` or `{:result = call name(arguments)}`.
struct Invocation<'a> {
    result: Option<&'a str>,
    name: String,
    arguments: Vec<Vec<(Token, &'a str)>>,
}

impl<'a> Invocation<'a> {
    fn parse(sql: &'a str, dialect: Dialect) -> Option<Self> {
        let blank = |(token, text)| if token == Token::Blank { (token, " ") } else { (token, text) };
        let mut rest = tokens(sql, dialect).map(blank).filter(|(_, text)| !matches!(*text, "{" | "}" | ";"));
        let result = match rest.by_ref().find(|(token, _)| *token != Token::Blank)? {
            (Token::Parameter, name) => {
                rest.find(|(_, text)| text.eq_ignore_ascii_case("call")).map(|_| Some(&name[1..]))?
            }
            (_, word) => word.eq_ignore_ascii_case("call").then_some(None)?,
        };
        let name: String = rest.by_ref().map(|(_, text)| text).take_while(|text| *text != "(").collect();
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        for (token, text) in rest {
            if depth == 0 && matches!(text, "," | ")") {
                arguments.push(std::mem::take(&mut argument));
            } else {
                depth += i64::from(matches!(text, "(" | "[")) - i64::from(matches!(text, ")" | "]"));
                argument.push((token, text));
            }
        }
        let is_closed = argument.iter().all(|(token, _)| *token == Token::Blank);
        is_closed.then(|| Self { result, name: name.trim().into(), arguments })
    }

    /// The call, without the arguments that are just one of the parameters `left_out`.
    fn text(&self, left_out: &[&str]) -> String {
        let texts = self.arguments.iter().map(|argument| argument.iter().map(|(_, text)| *text).collect::<String>());
        let is_kept = |text: &String| text.trim().strip_prefix(':').is_none_or(|name| !left_out.contains(&name));
        format!("{}({})", self.name, texts.filter(is_kept).collect::<Vec<_>>().join(","))
    }
}

impl Procedure {
    pub fn build(settings: &Settings) -> Result<Self, BuildError> {
        let statement = Statement::build(settings)?;
        if statement.access.address().dialect == Dialect::Sqlite {
            return Err(settings.error("config-ref", "SQLite has no stored procedures"));
        }
        let in_out = |item: &Settings| Some((item.text("key")?.into(), item.argument("value")?));
        let in_out = items(settings, "db:in-out-parameters").iter().filter_map(in_out).collect();
        Ok(Self { statement, in_out, outputs: Types::read(settings, "db:output-parameters") })
    }

    /// The statement to send, and the names of its outputs in the order that they come back.
    async fn translate(&self, call: &mut Call<'_>, sql: &str) -> Result<(Template, Vec<String>), Error> {
        let access = &self.statement.access;
        let dialect = access.address().dialect;
        let is_output =
            |name: &str| self.outputs.names().chain(self.in_out.iter().map(|(key, _)| &**key)).any(|key| key == name);
        let outputs_in =
            |template: &Template| template.parameters.iter().filter(|name| is_output(name)).cloned().collect();
        let Some(invocation) = Invocation::parse(sql, dialect) else {
            let template = Template::parse(sql, dialect);
            let outputs = outputs_in(&template);
            return Ok((template, outputs));
        };
        let whole = Template::parse(&format!("CALL {}", invocation.text(&[])), dialect);
        let mut outputs: Vec<String> = outputs_in(&whole);
        let is_procedure = invocation.result.is_none()
            && (dialect == Dialect::MySql || {
                let name = [invocation.name.as_str().into()];
                access.lease(call).await?.query(IS_PROCEDURE, &name, &Intake::default()).await?.first_row()
                    == [true.into()]
            });
        if is_procedure {
            return Ok((whole, outputs));
        }
        // A function is called without its outputs.
        outputs.splice(..0, invocation.result.map(String::from));
        let select = if dialect == Dialect::Postgres { "SELECT * FROM" } else { "SELECT" };
        let text = invocation.text(&self.outputs.names().collect::<Vec<_>>());
        Ok((Template::parse(&format!("{select} {text}"), dialect), outputs))
    }
}

#[async_trait]
impl Operation for Procedure {
    fn effect(&self) -> Effect {
        Effect::Remote
    }

    async fn run(&self, call: &mut Call<'_>) -> Result<Option<Message>, Error> {
        let (statement, arguments) = (&self.statement, call.arguments());
        let (mut template, outputs) = self.translate(call, &statement.text(arguments)?).await?;
        // A MySQL procedure can leave a transaction open, or temporary tables that its next call would trip on.
        template.changes_session = statement.access.address().dialect == Dialect::MySql;
        let mut inputs = statement.inputs(arguments)?;
        for (name, value) in &self.in_out {
            inputs.push(name.as_str(), arguments.value(*value)?);
        }
        self.outputs.names().for_each(|name| inputs.push(name, Value::Null));
        let intake = Intake { limit: statement.access.max_rows, ..Intake::default() };
        let mut results = statement.run(call, &template, &statement.bind(&template, &inputs)?, &intake).await?.results;

        let mut result = Object::new();
        if !outputs.is_empty() {
            let row = results.pop().and_then(|rows| rows.first).map(|(row, _)| row).unwrap_or_default();
            if row.len() != outputs.len() {
                let (given, declared) = (row.len(), outputs.len());
                return Err(
                    Fault::Execution.error(format_args!("the call gave {given} outputs, but {declared} are declared"))
                );
            }
            for (name, value) in outputs.iter().zip(row.values()) {
                result.push(name.as_str(), self.outputs.convert(name, value, &statement.access.address().zone)?);
            }
        }
        for (rows, number) in results.into_iter().zip(1..) {
            let rows = rows.into_objects().map(|row| row.map(Value::from)).collect::<Result<Vec<_>, _>>()?;
            result.push(format!("resultSet{number}"), rows.into());
        }
        Ok(Some(Message::new(Value::from(result))))
    }
}
