//! Keys, passwords and host keys, and servers that allow less than OpenSSH does by default.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use crate::servers::{Kind, PORT, Site};
use crate::site::{listening, noise};
use crate::support::{Sandbox, assert_mentions, eventually, scheduled};

#[test]
fn keys_of_each_kind_log_in() {
    let site = Site::start_with(Kind::OpenSsh, "AuthenticationMethods publickey");
    let kinds: [(&str, &[&str]); 3] = [
        ("plain", &["-t", "ed25519"]),
        ("locked", &["-t", "ecdsa", "-a", "1", "-N", "open sesame"]),
        ("pem", &["-t", "rsa", "-b", "2048", "-m", "PEM", "-N", "open sesame"]),
    ];
    site.write("authorized", kinds.map(|(name, options)| site.new_key(name, options)).concat());
    site.write("windows", format!("\u{feff}{}", site.read("plain").replace('\n', "\r\n")));
    site.new_key("stranger", &["-t", "ed25519"]);
    let with =
        |key, passphrase| site.attempt(&site.config(&format!(r#"identityFile="{key}" passphrase="{passphrase}""#), ""));
    for key in ["plain", "windows", "locked", "pem"] {
        assert_eq!(with(key, "open sesame").0, "read", "{key}");
    }
    for (key, cause) in [("locked", "passphrase"), ("none", "No such file"), ("stranger", "it takes: publickey")] {
        let (result, log) = with(key, "wrong");
        assert_eq!(result, "SFTP:INVALID_CREDENTIALS");
        assert_mentions(&log, &[cause]);
    }
}

#[test]
fn a_server_may_demand_a_password_and_then_a_key() {
    let site = Site::start_with(Kind::OpenSsh, "AuthenticationMethods password,publickey");
    site.write("authorized", site.new_key("key", &["-t", "ed25519"]));
    let config = site.config(r#"identityFile="key""#, "");
    assert_eq!(site.attempt(&config).0, "read");
    assert_eq!(site.attempt(&config.replace(&site.password, "wrong")).0, "SFTP:INVALID_CREDENTIALS");
    let only_key = r#"<x:preferred-authentication-methods><x:preferred-authentication-method value="PUBLIC_KEY"/>
        </x:preferred-authentication-methods><pooling-profile maxActive="2" maxWait="10"/>"#;
    assert_eq!(site.attempt(&site.config(r#"identityFile="key""#, only_key)).0, "SFTP:INVALID_CREDENTIALS");
}

#[test]
fn the_first_host_key_is_remembered_and_a_change_is_refused() {
    let mut site = Site::start(Kind::OpenSsh);
    let config = site.config("", "");
    assert_mentions(&site.attempt(&config).1, &["remembering the host key", "SHA256:"]);
    fs::remove_file(site.path("host")).unwrap();
    site.restart("");
    let (result, log) = site.attempt(&config);
    assert_eq!(result, "SFTP:KEY_EXCHANGE_FAILED");
    assert!(!site.read("server.log").contains("reader"), "the login was sent");
    let name = format!("{}:{PORT}", site.host);
    assert_mentions(&log, &[&format!("state reset APP {name} --store sftp-host-keys")]);
    site.plimsoll(&["state", "reset", "app.xml", &name, "--store", "sftp-host-keys"], 0);
    assert_eq!(site.attempt(&config).0, "read");
}

#[test]
fn a_known_hosts_file_decides() {
    let mut site = Site::start(Kind::OpenSsh);
    let second = site.new_key("second", &["-t", "ecdsa"]);
    site.restart(&format!("HostKey {}", site.path("second").display()));
    let (config, name) = (site.config(r#"knownHostsFile="known""#, ""), format!("[{}]:{PORT}", site.host));
    assert_mentions(&site.attempt(&config).1, &["can't read the known hosts"]);
    for (lines, expected) in [
        (format!("other {second}"), "has no key for it"),
        (format!("{name} {}", site.new_key("stranger", &["-t", "ed25519"])), "is not the one in"),
    ] {
        site.write("known", lines);
        assert_mentions(&site.attempt(&config).1, &["SFTP:KEY_EXCHANGE_FAILED", expected]);
    }
    let bare = second.split(' ').take(2).collect::<Vec<_>>().join(" ");
    site.write("known", format!("# ours\r\n{name} {bare}\r\n"));
    assert_eq!(site.attempt(&config).0, "read");
    site.write("known", format!("{name} {second}"));
    site.run("ssh-keygen", &["-H", "-f", "known"]);
    assert_eq!(site.attempt(&config).0, "read");
}

#[test]
fn an_old_server_is_served() {
    let site = Site::start_with(
        Kind::OpenSsh,
        "Ciphers aes128-cbc\nMACs hmac-sha1\nKexAlgorithms ecdh-sha2-nistp256\n\
         ForceCommand sftp-server -P posix-rename,limits,fsync",
    );
    let content = noise(300_000);
    site.put("in/a.bin", &content, 0);
    site.put("in/b.bin", "old", 0);
    site.steps(r#"<x:read $ path="in/a.bin"/><x:write $ path="in/b.bin"/>"#);
    assert!(fs::read(site.path("srv/in/b.bin")).unwrap() == content && site.names("in") == ["a.bin", "b.bin"]);
}

#[test]
fn a_server_that_forbids_renaming_is_written_to_in_place() {
    let site = Site::start_with(Kind::OpenSsh, "ForceCommand sftp-server -P rename,posix-rename");
    let write = scheduled(r#"<x:write $ path="in/a.txt"><x:content>new</x:content></x:write>"#);
    for (attributes, warns) in [("", true), (r#"plimsoll:writeInPlace="true""#, false)] {
        site.put("in/a.txt", "old", 0);
        site.deploy(&site.config(attributes, ""), &write);
        assert_eq!(site.once_with(&[], 0).1.contains("writing it in place"), warns);
        assert!(site.read("srv/in/a.txt") == "new" && site.names("in") == ["a.txt"]);
    }
}

#[test]
fn a_file_that_may_not_be_read_is_parked_and_stays() {
    let site = Site::start_with(Kind::OpenSsh, "ForceCommand sftp-server -P open");
    site.record_files(r#"autoDelete="true""#);
    site.put("in/a.txt", "one", 0);
    site.once_with(&[], 1);
    assert!(site.parked().contains("SFTP:ACCESS_DENIED") && site.names("in") == ["a.txt"]);
}

#[test]
fn a_silent_server_times_out() {
    let (site, silent) = (Site::start(Kind::OpenSsh), TcpListener::bind("127.0.0.1:0").unwrap());
    let config = site.config(r#"connectionTimeout="100" connectionTimeoutUnit="MILLISECONDS""#, "");
    let address = format!(r#""127.0.0.1" port="{}""#, silent.local_addr().unwrap().port());
    let config = config.replace(&format!(r#""{}" port="{PORT}""#, site.host), &address);
    assert_eq!(site.attempt(&config).0, "SFTP:CONNECTION_TIMEOUT");
}

#[test]
fn a_key_exchange_that_stalls_leaves_no_connection_open() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let config = format!(
        r#"<sftp:config name="server"><sftp:connection host="127.0.0.1" port="{}" username="u" password="p"
             connectionTimeout="1"/></sftp:config>"#,
        server.local_addr().unwrap().port()
    );
    let flow = listening(r#"config-ref="server""#, "", "<logger/>").replace("x:listener", "sftp:listener");
    let sandbox = Sandbox::with_app(&(config + &flow.replace(" $ ", " ")));
    let running = sandbox.start(&[]);
    let mut client = server.accept().unwrap().0;
    client.write_all(b"SSH-2.0-stalled\r\n").unwrap();
    client.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
    client.read_to_end(&mut Vec::new()).unwrap();
    eventually("the time-out is logged", || running.log().contains("SFTP:CONNECTION_TIMEOUT"));
}
