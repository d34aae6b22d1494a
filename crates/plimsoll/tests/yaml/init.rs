use crate::support::{Sandbox, assert_mentions};

#[test]
fn the_new_app_works_at_once_under_any_of_its_paths() {
    let sandbox = Sandbox::new();
    let advice = sandbox.plimsoll(&["init", "apps/shop"], 0).stdout;
    assert_mentions(&advice, &["plimsoll sample apps/shop orders", "plimsoll run apps/shop"]);
    assert!(sandbox.read("apps/shop/app.yaml").starts_with("# yaml-language-server: $schema=plimsoll.schema.json\n"));
    assert_eq!(sandbox.read("apps/shop/plimsoll.schema.json"), sandbox.plimsoll(&["schema"], 0).stdout);
    assert_mentions(&sandbox.plimsoll(&["check", "apps/shop"], 0).stdout, &["0 errors, 0 warnings"]);
    assert_mentions(&sandbox.plimsoll(&["sample", "apps/shop", "orders"], 0).stdout, &["payload.customer.name"]);

    let run = |path| sandbox.plimsoll(&["run", path, "--once"], 0).stderr;
    assert_mentions(&run("apps/shop"), &["order 1 from Harbour Supplies", ".plimsoll/shop.db"]);
    assert_mentions(&run("apps/shop/app.yaml"), &["0 items done"]);
}

#[test]
fn its_advice_can_be_pasted_into_a_shell() {
    assert_mentions(&Sandbox::new().plimsoll(&["init", "Ada's shop"], 0).stdout, &[r"plimsoll run 'Ada'\''s shop'"]);
}

#[test]
fn it_never_overwrites() {
    for name in ["app.yaml", "plimsoll.schema.json", "inbox/order-1.json", "inbox"] {
        let sandbox = Sandbox::new();
        sandbox.write(name, "mine");
        assert_mentions(&sandbox.plimsoll(&["init", "."], 2).stderr, &[name]);
        assert_eq!(sandbox.read(name), "mine");
        assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
    }
}
