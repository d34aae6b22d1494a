//! Apps that take configs and properties from a domain.

use crate::packages::zipped;
use crate::support::mule3::{polling, say, sayings};
use crate::support::{Sandbox, record, scheduled};
use crate::{check, codes, only};

fn as_domain(sandbox: &Sandbox) -> String {
    let root =
        r#"<domain:mule-domain xmlns:domain="http://www.mulesoft.org/schema/mule/ee/domain" xmlns:jms="urn:jms" "#;
    sandbox.read("app.xml").replace("<mule ", root).replace("</mule>", "</domain:mule-domain>")
}

#[test]
fn an_app_takes_what_it_uses_of_its_domain() {
    let properties = r#"<configuration-properties file="config.yaml"/>"#;
    let sandbox = Sandbox::with_app(&format!(
        r#"{properties}<jms:config name="broker"/><file:config name="disk"><file:connection workingDir="${{folder}}"/></file:config>"#
    ));
    let (domain, values) = (as_domain(&sandbox), "folder: shared\nregion: north");
    let write = r#"<file:write config-ref="disk" path="a.txt"><file:content>x</file:content></file:write>"#;
    sandbox.config(
        "shop/src/main/mule/a.xml",
        &(properties.to_owned() + &scheduled(&(record("'${folder} ${region}'") + write))),
    );
    sandbox.write("shop/src/main/resources/config.yaml", "folder: own");
    let dependency = "<dependency><artifactId>common</artifactId><classifier>mule-domain</classifier></dependency>";
    sandbox.write("shop/pom.xml", format!("<project><dependencies>{dependency}</dependencies></project>"));
    sandbox.write("shared/.keep", "");
    assert_eq!(codes(&check(&sandbox, &["shop"])), ["missing-domain", "undefined-property", "unknown-reference"]);
    assert!(sandbox.plimsoll(&["check", "shop", "--format", "json"], 0).stdout.contains("needs settings"));
    assert!(sandbox.plimsoll(&["run", "shop", "--once", "-D", "region=x"], 2).stderr.contains("the missing domain"));
    only(check(&sandbox, &["shop", "--domain", "shared"]), "not-an-app", "mule-domain-config.xml");

    sandbox.write("d.jar", zipped(&[("mule-domain-config.xml", &domain), ("config.yaml", values)]));
    sandbox.plimsoll(&["run", "shop", "--once", "--domain", "d.jar"], 0);
    assert_eq!(sandbox.read("shared/a.txt"), "x");
    sandbox.write("common/src/main/mule/mule-domain-config.xml", domain);
    sandbox.write("common/src/main/resources/config.yaml", values);
    sandbox.plimsoll(&["run", "shop", "--once"], 0);
    assert_eq!(sandbox.lines(), ["own north"; 2]);
    only(check(&sandbox, &["common"]), "not-an-app", "--domain");
}

#[test]
fn a_deployed_mule_3_app_finds_its_domain() {
    let sandbox = Sandbox::with_mule3(r#"<db:generic-config name="db" url="jdbc:sqlite:shop.db"/>"#);
    sandbox.write("shop.db", "");
    sandbox.write("mule/domains/common/mule-domain-config.xml", as_domain(&sandbox));
    let select =
        r#"<db:select config-ref="db"><db:parameterized-query>select 7 as n</db:parameterized-query></db:select>"#;
    sandbox.mule3(&polling("1", &format!("{select}{}", say("#[payload[0].n]"))));
    sandbox.write("mule/apps/shop/mule-config.xml", sandbox.read("app.xml"));
    sandbox.write("mule/apps/shop/mule-deploy.properties", "domain=common\r\n");
    assert_eq!(sayings(&sandbox.plimsoll(&["run", "mule/apps/shop", "--once"], 0).stderr), ["7"]);
}
