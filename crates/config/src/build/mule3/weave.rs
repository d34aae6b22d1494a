//! `dw:transform-message`.

use plimsoll_model::mule3::{Destination, Weave};
use plimsoll_model::{Expression, OutputType};
use plimsoll_sdk::MediaType;

use super::steps::scope_of;
use crate::build::Builder;
use crate::check::Checked;
use crate::report::Code;

impl Builder<'_, '_> {
    pub(super) fn weave(&mut self, element: Checked<'_>) -> Weave {
        let mut weave = Weave::default();
        for part in &element.children {
            let place = match part.text("variableName").or(part.text("propertyName")) {
                Some(name) => Destination::Named(scope_of(part.name), name.into()),
                None => Destination::Payload,
            };
            if part.name.starts_with("dw:input") {
                weave.inputs.push((place, self.reader(part)));
            } else if let Some(script) = self.weave_script(part) {
                weave.outputs.push((place, script));
            }
        }
        weave
    }

    fn weave_script(&mut self, part: &Checked<'_>) -> Option<Expression> {
        let source = match self.one_of(part, &["script", "resource"])? {
            "script" => part.code("script")?.clone(),
            _ => self.checker.code_resource(part, "resource")?,
        };
        self.checker.weave(&source)
    }

    fn reader(&mut self, input: &Checked<'_>) -> OutputType {
        let mut output = self.output_type(input, "mimeType", "");
        let properties = || input.children.iter().filter_map(|it| it.text("name").zip(it.text("value")));
        let schema = input.children.iter().find(|property| property.text("name") == Some("schemaPath"));
        let Some(property) = schema.or(input.children.first()) else { return output };
        // Without a media type of its own, only these two have properties that an app would set.
        let implied = if schema.is_some() { MediaType::FLAT_FILE } else { MediaType::CSV };
        let media_type = output.media_type.take().unwrap_or(implied);
        let media_type = properties().fold(media_type, |all, (name, value)| all.with_parameter(name, value));
        match self.checker.readable(media_type, &property.span) {
            Ok(media_type) => output.media_type = Some(media_type),
            Err(problem) => self.checker.report.error(Code::InvalidValue, &input.span, problem),
        }
        output
    }
}
