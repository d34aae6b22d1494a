//! The `input` and `output` directives.

use plimsoll_formats::{Format, schema_path, with_schema};
use plimsoll_value::{Keys, MediaType, Namespace, Value};

use super::Compiler;
use super::containers::record;
use crate::dialect::Dialect;
use crate::error::{Result, Span};
use crate::output::{Output, with_properties};
use crate::program::Node;
use crate::syntax::ast::{self, Declaration, DeclarationKind, Name};

impl Compiler<'_> {
    pub(super) fn directives(&mut self, declarations: &[Declaration]) {
        let namespaces = declarations.iter().filter_map(|declaration| match &declaration.kind {
            DeclarationKind::Namespace { prefix, uri } => {
                Some(Namespace { prefix: prefix.text.clone(), uri: uri.clone() })
            }
            _ => None,
        });
        self.program.namespaces = namespaces.collect();
        for declaration in declarations {
            match &declaration.kind {
                DeclarationKind::Input { name, format: Some(format) } => self.input(name, format),
                DeclarationKind::Output(format) => self.output(format),
                _ => {}
            }
        }
    }

    fn input(&mut self, name: &Name, format: &ast::Format) {
        let (Some(media_type), span) = (self.data_format(format), format.name.span) else { return };
        let Some(properties) = self.constant_or_function(|compiler| compiler.properties(format)).ok() else {
            return drop(self.error(span, "the properties of an input must be constants"));
        };
        let checked = self.configured(&media_type, &properties, span).map_err(|fault| fault.message.clone());
        let checked = checked.and_then(|it| match plimsoll_formats::check_reader(&it) {
            Err(error) if schema_path(&it).is_none() => Err(error.to_string()),
            _ => Ok(it),
        });
        match (checked, self.options.inputs.iter().position(|input| *input == name.text)) {
            (Err(message), _) => drop(self.error(span, message)),
            (Ok(media_type), slot) => self.program.input_types.extend(slot.map(|slot| (slot, media_type))),
        }
    }

    fn output(&mut self, format: &ast::Format) {
        let span = format.name.span;
        if self.program.output.is_some() {
            return drop(self.error(span, "a script has only one `output` directive"));
        }
        let Some(media_type) = self.data_format(format) else { return };
        let label = format.with.as_ref().and_then(|_| self.media_type(&format.name));
        let properties = self.constant_or_function(|compiler| compiler.properties(format));
        let output = match properties {
            Ok(properties) => self.configured(&media_type, &properties, span).and_then(|configured| {
                // A flat file that is asked for as `text/plain` goes by that name.
                let label = label.or_else(|| (configured.essence() != media_type.essence()).then_some(media_type));
                Output::fixed(configured, label, &self.program, span)
            }),
            Err(function) => Ok(Output::computed(media_type, label, function, span)),
        };
        match output {
            Ok(output) => self.program.output = Some(output),
            Err(fault) => drop(self.error(span, &fault.message)),
        }
    }

    /// The media type with a directive's properties, and with the flat file schema that they name.
    fn configured(&mut self, media_type: &MediaType, properties: &Value, span: Span) -> Result<MediaType> {
        let media_type = with_properties(media_type, properties)?;
        let Some(path) = schema_path(&media_type) else { return Ok(media_type) };
        let schema = self.options.modules.source(path);
        if schema.is_none() {
            self.program.missing_schemas.push((path.into(), span));
        }
        Ok(with_schema(&media_type, schema.as_deref(), self.program.dialect == Dialect::V1))
    }

    fn properties(&mut self, format: &ast::Format) -> Node {
        let keys = Keys::new(format.properties.iter().map(|(name, _)| name.text.clone()));
        let values = format.properties.iter().map(|(_, value)| self.expression(value)).collect();
        Node::new(record(keys, values), format.name.span)
    }

    /// The media type whose reader or writer does the work.
    fn data_format(&mut self, format: &ast::Format) -> Option<MediaType> {
        let name = format.with.as_ref().unwrap_or(&format.name);
        let media_type = self.media_type(name)?;
        if Format::of(&media_type).is_none() {
            self.error(
                name.span,
                format_args!("there is no data format for `{0}`; name one, as in `{0} with text`", name.text),
            );
            return None;
        }
        Some(media_type)
    }

    fn media_type(&mut self, name: &Name) -> Option<MediaType> {
        let media_type = Format::media_type_named(&name.text).or_else(|| name.text.parse().ok());
        if media_type.is_none() {
            self.error(name.span, format_args!("`{}` is neither a media type nor a data format", name.text));
        }
        media_type
    }
}
