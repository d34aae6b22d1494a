//! The Spring beans that need no Java: data sources and object stores.

use std::collections::HashMap;

use crate::check::Checker;
use crate::report::{Code, quote};
use crate::source::Text;
use crate::tree::Element;

/// What data sources call the attributes of a `db:generic-config`.
const CONNECTION_PROPERTIES: [(&str, &str); 9] = [
    ("url", "url"),
    ("URL", "url"),
    ("jdbcUrl", "url"),
    ("user", "user"),
    ("username", "user"),
    ("password", "password"),
    ("driverName", "driverClassName"),
    ("driverClass", "driverClassName"),
    ("driverClassName", "driverClassName"),
];

/// Words in the properties that only tune a pool.
const POOL_WORDS: [&str; 9] = ["pool", "max", "min", "size", "idle", "test", "validation", "abandoned", "eviction"];

/// Removes the beans, and gives each data source's settings to the database configs that name it.
pub(super) fn resolve_beans(mut elements: Vec<Element>, checker: &mut Checker<'_>) -> Vec<Element> {
    let catalog = checker.catalog;
    let beans: Vec<_> = elements.extract_if(.., |element| catalog.spelling(&element.name) == "spring:bean").collect();
    let mut data_sources = HashMap::new();
    for bean in &beans {
        let class = bean.attribute("class").map_or("", Text::as_str);
        let names = ["id", "name"].into_iter().filter_map(|name| Some(bean.attribute(name)?.as_str().to_owned()));
        if class.ends_with("DataSource") {
            let settings = connection(bean, checker);
            data_sources.extend(names.map(|name| (name, settings.clone())));
        } else if class.starts_with("org.mule.util.store.") && bean.children.is_empty() {
            checker.object_stores.extend(names.map(|name| (name.clone(), name)));
        } else {
            checker.report.unsupported.insert("spring:bean".into());
            checker.report.error(
                Code::Unsupported,
                bean.span(),
                format_args!("the bean {} is Java, which can't run here", quote(class)),
            );
        }
    }
    for config in &mut elements {
        let mut name = |config: &Element, attribute| {
            Some(checker.properties.substitute_defined(config.attribute(attribute)?).as_str().to_owned())
        };
        if catalog.spelling(&config.name) == "objectstore:config" {
            let (own, partition, bean) =
                (name(config, "name"), name(config, "partition"), name(config, "objectStore-ref"));
            let partition = partition.filter(|name| !name.is_empty()).or(bean).unwrap_or_else(|| DEFAULT_STORE.into());
            checker.object_stores.extend(own.map(|own| (own, partition)));
        } else if let Some(settings) = name(config, "dataSource-ref").and_then(|name| data_sources.get(&name)) {
            config.take_attribute("dataSource-ref");
            settings.iter().for_each(|(name, value)| config.supply(name, value.clone()));
        }
    }
    checker.object_stores.extend(BUILT_IN_STORES.map(|name| (name.into(), name.into())));
    elements
}

const DEFAULT_STORE: &str = "_defaultUserObjectStore";
const BUILT_IN_STORES: [&str; 4] =
    [DEFAULT_STORE, "_defaultTransientUserObjectStore", "_defaultInMemoryObjectStore", "_defaultPersistentObjectStore"];

fn connection(bean: &Element, checker: &mut Checker<'_>) -> Vec<(&'static str, Text)> {
    let mut settings = Vec::new();
    for property in &bean.children {
        let name = property.attribute("name").map_or("", Text::as_str);
        let value = property.attribute("value").or_else(|| property.children.first()?.text.as_ref());
        match (CONNECTION_PROPERTIES.iter().find(|(known, _)| *known == name), value) {
            (Some((_, attribute)), Some(value)) => settings.push((*attribute, value.clone())),
            _ if POOL_WORDS.iter().any(|word| name.to_lowercase().contains(word)) => {}
            _ => {
                let message = format!(
                    "a data source's {} is not supported; give it a `url`, a `user` and a `password`",
                    quote(name)
                );
                checker.report.error(Code::Unsupported, property.span(), message);
            }
        }
    }
    settings
}
