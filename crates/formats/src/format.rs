//! The formats, and the properties that each one's reader and writer take.

use plimsoll_value::MediaType;

use crate::options::{Property, PropertyKind};

/// A data format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Values as they are.
    Java,
    /// JSON.
    Json,
    /// One JSON value on each line.
    Ndjson,
    /// Separated values.
    Csv,
    /// XML.
    Xml,
    /// YAML.
    Yaml,
    /// One string.
    Text,
    /// Bytes.
    Binary,
    /// An HTML form.
    UrlEncoded,
    /// MIME parts.
    Multipart,
    /// Java's `.properties`.
    Properties,
    /// An `.xlsx` workbook.
    Excel,
    /// Fixed-width records.
    FlatFile,
    /// DataWeave's own literals.
    DataWeave,
}

const fn flag(name: &'static str) -> Property {
    (name, PropertyKind::Flag)
}

const fn number(name: &'static str) -> Property {
    (name, PropertyKind::Number)
}

const fn text(name: &'static str) -> Property {
    (name, PropertyKind::Text)
}

const fn choice(name: &'static str, choices: &'static [&'static str]) -> Property {
    (name, PropertyKind::Choice(choices))
}

const ENCODING: Property = text("encoding");
const STREAMING: Property = flag("streaming");
const SKIP_NULL_ON: Property = choice("skipNullOn", &["arrays", "objects", "everywhere"]);
const WRITE_ATTRIBUTES: Property = flag("writeAttributes");

/// Every writer takes these. They tune Mule's buffers and leave the bytes the same.
pub(crate) const TUNING: &[Property] = &[number("bufferSize"), flag("deferred")];

impl Format {
    /// The format of a media type, if it has one.
    pub fn of(media_type: &MediaType) -> Option<Self> {
        Some(match media_type.essence().split_once('/')? {
            (_, "java") => Self::Java,
            (_, "json") => Self::Json,
            (_, "csv") => Self::Csv,
            (_, "xml") => Self::Xml,
            ("text", "plain") => Self::Text,
            ("application", "octet-stream" | "x-binary") => Self::Binary,
            ("application", "x-ndjson" | "x-ldjson") => Self::Ndjson,
            ("application" | "text", "yaml" | "x-yaml") => Self::Yaml,
            ("application", "x-www-form-urlencoded") => Self::UrlEncoded,
            ("multipart", _) => Self::Multipart,
            (_, "x-java-properties" | "properties") => Self::Properties,
            ("application", "xlsx" | "vnd.openxmlformats-officedocument.spreadsheetml.sheet") => Self::Excel,
            (_, "flatfile") => Self::FlatFile,
            (_, "dw") => Self::DataWeave,
            (_, subtype) if subtype.ends_with("+json") => Self::Json,
            (_, subtype) if subtype.ends_with("+xml") => Self::Xml,
            _ => return None,
        })
    }

    /// The media type that a format's short name stands for, as in `output json`.
    pub fn media_type_named(id: &str) -> Option<MediaType> {
        Some(match id {
            "java" => MediaType::JAVA,
            "json" => MediaType::JSON,
            "ndjson" => MediaType::NDJSON,
            "csv" => MediaType::CSV,
            "xml" => MediaType::XML,
            "yaml" => MediaType::YAML,
            "text" => MediaType::TEXT,
            "binary" => MediaType::BINARY,
            "urlencoded" => MediaType::URL_ENCODED,
            "multipart" => MediaType::MULTIPART,
            "properties" => MediaType::PROPERTIES,
            "excel" | "xlsx" => MediaType::EXCEL,
            "flatfile" => MediaType::FLAT_FILE,
            "dw" => MediaType::DATAWEAVE,
            _ => return None,
        })
    }

    /// What messages call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Java => "Java",
            Self::Json => "JSON",
            Self::Ndjson => "NDJSON",
            Self::Csv => "CSV",
            Self::Xml => "XML",
            Self::Yaml => "YAML",
            Self::Text => "text",
            Self::Binary => "binary",
            Self::UrlEncoded => "URL-encoded",
            Self::Multipart => "multipart",
            Self::Properties => "properties",
            Self::Excel => "Excel",
            Self::FlatFile => "flat file",
            Self::DataWeave => "DataWeave",
        }
    }

    /// The properties that its reader takes, besides `charset`.
    pub const fn reader_properties(self) -> &'static [Property] {
        match self {
            Self::Json => &[STREAMING],
            Self::Ndjson => const { &[flag("ignoreEmptyLine"), flag("skipInvalid"), STREAMING] },
            Self::Csv => {
                const {
                    &[
                        number("bodyStartLineNumber"),
                        text("escape"),
                        flag("header"),
                        number("headerLineNumber"),
                        flag("ignoreEmptyLine"),
                        text("quote"),
                        text("separator"),
                        flag("singleQuotes"),
                        STREAMING,
                        flag("strict"),
                    ]
                }
            }
            Self::Xml => {
                const {
                    &[
                        text("collectionPath"),
                        flag("externalEntities"),
                        flag("indexedReader"),
                        flag("keepLayout"),
                        number("maxAttributeSize"),
                        number("maxEntityCount"),
                        choice("nullValueOn", &["blank", "empty", "none"]),
                        choice("optimizeFor", &["speed", "memory"]),
                        STREAMING,
                        flag("supportDtd"),
                    ]
                }
            }
            Self::Yaml => const { &[number("maxEntityCount")] },
            Self::Multipart => const { &[text("boundary"), text("defaultContentType")] },
            Self::Excel => {
                const {
                    &[
                        flag("header"),
                        flag("ignoreEmptyLine"),
                        STREAMING,
                        text("tableLimit"),
                        text("tableOffset"),
                        flag("zipBombCheck"),
                    ]
                }
            }
            Self::FlatFile => {
                const {
                    &[
                        flag("enforceRequires"),
                        text("missingValues"),
                        text("recordParsing"),
                        flag("retainEmptyStringFieldsOnParsing"),
                        text("schemaPath"),
                        text("schemaText"),
                        text("segmentIdent"),
                        text("structureIdent"),
                        flag("useMissCharAsDefaultForFill"),
                    ]
                }
            }
            Self::Java | Self::Text | Self::Binary | Self::UrlEncoded | Self::Properties | Self::DataWeave => &[],
        }
    }

    /// The properties that its writer takes, besides `charset`, `bufferSize` and `deferred`.
    pub const fn writer_properties(self) -> &'static [Property] {
        match self {
            Self::Java => const { &[flag("duplicateKeyAsArray"), WRITE_ATTRIBUTES] },
            Self::Json => {
                const { &[flag("duplicateKeyAsArray"), ENCODING, flag("indent"), SKIP_NULL_ON, WRITE_ATTRIBUTES] }
            }
            Self::Ndjson => &[ENCODING, SKIP_NULL_ON, WRITE_ATTRIBUTES],
            Self::Csv => {
                const {
                    &[
                        number("bodyStartLineNumber"),
                        ENCODING,
                        text("escape"),
                        flag("header"),
                        number("headerLineNumber"),
                        flag("ignoreEmptyLine"),
                        text("lineSeparator"),
                        text("quote"),
                        flag("quoteHeader"),
                        flag("quoteValues"),
                        text("separator"),
                    ]
                }
            }
            Self::Xml => {
                const {
                    &[
                        text("defaultNamespace"),
                        flag("doubleQuoteInDeclaration"),
                        ENCODING,
                        flag("escapeCR"),
                        flag("escapeGT"),
                        flag("indent"),
                        choice("inlineCloseOn", &["empty", "none"]),
                        choice("onInvalidChar", &["base64", "ignore", "none"]),
                        choice("skipNullOn", &["elements", "attributes", "everywhere"]),
                        flag("writeDeclaration"),
                        text("writeDeclaredNamespaces"),
                        flag("writeNilOnNull"),
                    ]
                }
            }
            Self::Yaml => const { &[ENCODING, SKIP_NULL_ON, flag("writeDeclaration")] },
            Self::Text | Self::UrlEncoded | Self::Properties => &[ENCODING],
            Self::Binary => &[],
            Self::Multipart => const { &[text("boundary")] },
            Self::Excel => {
                const { &[flag("header"), flag("ignoreEmptyLine"), text("tableOffset"), flag("zipBombCheck")] }
            }
            Self::FlatFile => {
                const {
                    &[
                        ENCODING,
                        flag("enforceRequires"),
                        text("missingValues"),
                        text("recordTerminator"),
                        text("schemaPath"),
                        text("schemaText"),
                        text("segmentIdent"),
                        text("structureIdent"),
                        flag("trimValues"),
                        flag("useMissCharAsDefaultForFill"),
                    ]
                }
            }
            Self::DataWeave => {
                const { &[flag("ignoreSchema"), text("indent"), number("maxCollectionSize"), flag("onlyData")] }
            }
        }
    }
}
