use std::io::Write;
use std::process::Stdio;

use crate::support::Sandbox;

#[test]
fn inputs_are_typed_by_extension_or_by_option() {
    let sandbox = Sandbox::new();
    sandbox.write("orders.CSV", "id\n7\n");
    sandbox.write("rates", "id;rate\n7;2\n");
    sandbox.write("join.dwl", "output application/json indent=false --- [orders[0].id, rates[0].rate]");
    let inputs = "eval join.dwl -i orders=orders.CSV -i rates=rates";
    sandbox.refuses(inputs, "--mime rates=TYPE");
    assert_eq!(sandbox.says(&format!("{inputs} --mime rates=text/csv;separator=\";\"")), r#"["7","2"]"#);
    sandbox.refuses("eval -e 1 --mime rates=text/csv", "no -i binds");
    sandbox.refuses("eval -e 1 -i a=missing.json", "missing.json");
}

#[test]
fn an_input_from_a_pipe_can_be_read_twice() {
    for file in ["a=-", "a=/dev/stdin"] {
        let sandbox = Sandbox::new();
        let mut command =
            sandbox.command(&["eval", "-e", "sum(a) + sizeOf(a)", "-i", file, "--mime", "a=application/json"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(b"[10, 20]").unwrap();
        assert_eq!(child.wait_with_output().unwrap().stdout, b"32");
    }
}

#[test]
fn properties_modules_and_the_time_zone_reach_the_script() {
    let sandbox = Sandbox::new();
    sandbox.write("scripts/lib/Tax.dwl", "fun gross(n) = n * 2");
    sandbox.write("scripts/main.dwl", "import gross from lib::Tax --- gross(p('net'))");
    assert_eq!(sandbox.says("eval scripts/main.dwl -D net=21"), "42");
    assert!(sandbox.says("eval -e now() --timezone Asia/Kolkata").contains("+05:30"));
    sandbox.refuses("eval -e 1 --timezone Europe/Berln", "Europe/Berlin");
}

#[test]
fn a_script_in_place_of_a_file_gets_a_hint() {
    Sandbox::new().refuses("eval payload.id", "put -e before it");
}

#[test]
fn a_script_that_fails_exits_1_with_its_place_and_no_output() {
    let sandbox = Sandbox::new();
    for script in ["[1,\n nope]", "[1,\n 'é' as Number]", "[1,\n"] {
        sandbox.write("bad.dwl", script);
        let output = sandbox.plimsoll(&["eval", "bad.dwl"], 1);
        assert!(output.stderr.contains("bad.dwl:") && output.stdout.is_empty(), "{}", output.stderr);
    }
}
