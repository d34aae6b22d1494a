//! Secure properties, and a property file for each environment.

use crate::support::mule3::{polling, say};
use crate::support::{Sandbox, assert_mentions, record, scheduled};
use crate::{check, codes, only, printed};

/// What `Ciphers.java` encrypts.
const TEXT: &str = "word=naïve ${text} of several blocks";
const KEY: &str = "key=0123456789abcdef";

/// Algorithm, mode, key, whether the vector comes first, and Base64.
fn samples() -> Vec<[&'static str; 5]> {
    include_str!("ciphers.tsv").lines().map(|line| line.split('\t').collect::<Vec<_>>().try_into().unwrap()).collect()
}

fn vault(steps: &str) -> Sandbox {
    let config = r#"<secure-properties:config name="s" file="vault.yaml" key="${key}"/>"#;
    let sandbox = Sandbox::with_app(&format!("{config}{}", scheduled(steps)));
    sandbox.write("vault.yaml", format!("db:\n  user: ada\n  word: \"![{}]\"\n", samples()[0][4]));
    sandbox
}

#[test]
fn each_cipher_reads_what_java_wrote() {
    let (sandbox, mut configs, mut steps) = (Sandbox::new(), String::new(), String::new());
    for (index, [algorithm, mode, key, has_vector, text]) in samples().into_iter().enumerate() {
        sandbox.write(&format!("{index}.properties"), format!("p{index}=![{text}]\r\n"));
        configs += &format!(
            r#"<secure-properties:config name="s{index}" file="{index}.properties" key="{key}">
                 <secure-properties:encrypt algorithm="{algorithm}" mode="{mode}" useRandomIVs="{has_vector}"/>
               </secure-properties:config>"#
        );
        steps += &record(&format!("p('secure::p{index}')"));
    }
    sandbox.app(&(configs + &scheduled(&steps)));
    assert_eq!(sandbox.once(), [TEXT; 64]);
}

#[test]
fn a_file_can_be_encrypted_as_a_whole() {
    let config =
        r#"<secure-properties:config name="s" file="all.properties" key="${key}" fileLevelEncryption="true"/>"#;
    let sandbox = Sandbox::with_app(&format!("{config}{}", scheduled(&record("p('secure::word')"))));
    sandbox.write("all.properties", format!("{}\n", samples()[0][4]));
    assert_eq!(sandbox.once_with(&["-D", KEY, "-D", "text=x"], 0).0, ["naïve x of several blocks"]);
    only(check(&sandbox, &["app.xml", "-D", "key=0123456789abcdeX"]), "wrong-key", "all.properties");
}

#[test]
fn a_missing_or_wrong_key_is_named_and_never_shown() {
    let sandbox = vault(r#"<logger message="${secure::db.user} ${secure::db.word}"/>"#);
    assert!(check(&sandbox, &["app.xml", "-D", KEY]).is_empty());
    assert!(!only(check(&sandbox, &["app.xml"]), "undefined-property", "`key`").is_error);
    sandbox.once_with(&[], 2);
    only(check(&sandbox, &["app.xml", "-D", "key=short"]), "wrong-key", "5 bytes, and AES takes 16, 24 or 32");
    sandbox.write("app.xml", sandbox.read("app.xml").replace("${key}", "another-key-0123"));
    let output = printed(&sandbox, &[], 1);
    assert!(output.contains("no value in vault.yaml can be decrypted") && !output.contains("another-key"), "{output}");
    sandbox.write("app.xml", sandbox.read("app.xml").replace(r#"name="s""#, r#"name="&""#));
    assert!(!printed(&sandbox, &[], 1).contains("another-key"));
}

#[test]
fn a_decrypted_value_is_never_shown() {
    let sandbox = vault(r#"<logger level="${secure::db.word}"/>"#);
    let output = printed(&sandbox, &["-D", KEY], 1);
    assert!(output.contains("invalid-value") && !output.contains("several"), "{output}");
}

#[test]
fn a_damaged_value_stops_only_an_app_that_uses_it() {
    for (used, is_error) in [("db.word", false), ("old", true)] {
        let sandbox = vault(&format!(r#"<logger message="${{secure::{used}}}"/>"#));
        sandbox.write("vault.yaml", sandbox.read("vault.yaml") + "old: \"![AAAA]\"\n");
        let problems = check(&sandbox, &["app.xml", "-D", KEY]);
        assert!(
            problems.iter().all(|it| it.code == "wrong-key" && it.message.contains("`secure::old`")),
            "{problems:?}"
        );
        assert_eq!(problems.len(), 1 + usize::from(is_error));
        assert_eq!(problems.iter().any(|it| it.is_error), is_error);
    }
}

#[test]
fn a_cipher_that_is_lacking_is_named() {
    for name in ["RSA", "PBEWithMD5AndDES", "Twofish"] {
        let sandbox = vault("<logger/>");
        let chosen =
            format!(r#""${{key}}"><secure-properties:encrypt algorithm="{name}"/></secure-properties:config>"#);
        sandbox.write("app.xml", sandbox.read("app.xml").replace(r#""${key}"/>"#, &chosen));
        only(check(&sandbox, &["app.xml", "-D", KEY]), "unsupported", &format!("the cipher `{name}` is not supported"));
    }
}

#[test]
fn a_forgotten_prefix_is_suggested() {
    let sandbox = vault(r#"<logger message="${db.user}"/>"#);
    only(check(&sandbox, &["app.xml", "-D", KEY]), "undefined-property", "did you mean `secure::db.user`?");
}

#[test]
fn mule_3_reads_the_files_of_one_environment() {
    let [algorithm, mode, key, _, text] = samples()[26];
    let sandbox = Sandbox::with_mule3(&format!(
        r#"<secure-property-placeholder:config name="s" key="{key}" location="common.properties,app-${{env}}.properties"
             encryptionAlgorithm="{algorithm}" encryptionMode="{mode}"/>{}"#,
        polling("1", &say("${user}: ${word}"))
    ));
    sandbox.write("common.properties", "user=ada\nword=none");
    sandbox.write("app-dev.properties", "");
    sandbox.write("app-prod.properties", format!("word=![{text}]"));
    assert_mentions(&sandbox.once_with(&["-D", "env=dev"], 0).1, &["«ada: none»"]);
    assert_mentions(&sandbox.once_with(&["-D", "env=prod"], 0).1, &["«ada: ***»"]);
    sandbox.write("app.xml", sandbox.read("app.xml").replace("${user}: ${word}", "#['${word}'.length()]"));
    assert_mentions(&sandbox.once_with(&["-D", "env=prod"], 0).1, &[&format!("«{}»", TEXT.chars().count())]);
    let problems = check(&sandbox, &["app.xml"]);
    assert_eq!(codes(&problems), ["environment-not-chosen", "undefined-property"]);
    assert_mentions(&problems[0].message, &["`dev`", "`prod`"]);
}
