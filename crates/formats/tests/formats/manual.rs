//! The manual keeps up with the code.

use plimsoll_formats::Format;

const MANUAL: &str = include_str!("../../../../docs/formats.md");

#[test]
fn every_property_is_described_under_its_format() {
    let (general, by_format) = MANUAL.split_once("\n## Properties").unwrap();
    for id in "json ndjson csv xml yaml excel urlencoded multipart properties java text binary dw flatfile".split(' ') {
        let format = Format::media_type_named(id).as_ref().and_then(Format::of).unwrap();
        let heading =
            |section: &&str| section.lines().next().unwrap().to_lowercase().contains(&format.name().to_lowercase());
        let section = by_format.split("\n### ").skip(1).find(heading).unwrap();
        for (name, _) in format.reader_properties().iter().chain(format.writer_properties()) {
            let is_in = |text: &str| text.contains(&format!("`{name}"));
            assert!(is_in(general) || is_in(section), "`{name}` of {}", format.name());
        }
    }
}
