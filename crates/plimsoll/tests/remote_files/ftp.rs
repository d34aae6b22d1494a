//! The modes of FTP and FTPS.

use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::ffi::OsStrExt;

use crate::servers::{Kind, Site};
use crate::site::{WATERMARK, listening};
use crate::support::{Sandbox, assert_mentions, eventually, record, scheduled};

#[test]
fn active_mode_works_with_and_without_tls() {
    for kind in [Kind::Pyftpdlib, Kind::Vsftpd] {
        let site = Site::start(kind);
        let config = site.config(r#"passive="false""#, "").replace(&site.host.to_string(), &site.direct.to_string());
        // On loopback a server's own connections come from another address than it listens on.
        let config = config.replace("passive=", r#"remoteVerificationEnabled="false" passive="#);
        assert_eq!(site.attempt(&config).0, "read");
    }
}

#[test]
fn tls_may_be_implicit_and_the_certificate_is_checked() {
    let site = Site::start_with(Kind::Vsftpd, "implicit_ssl=YES");
    let config = site.config("", "<x:ftps-mode><x:ftps-implicit-mode/></x:ftps-mode>");
    assert_eq!(site.attempt(&config).0, "read");
    let (start, end) = (config.find("<tls:context>").unwrap(), config.find("<x:ftps-mode>").unwrap());
    let (result, log) = site.attempt(&[&config[..start], &config[end..]].concat());
    assert_eq!(result, "FTPS:CONNECTIVITY");
    assert_mentions(&log, &["TLS failed", "certificate"]);
}

#[test]
fn a_wrong_password_is_refused_and_not_shown() {
    let site = Site::start(Kind::Pyftpdlib);
    let (result, log) = site.attempt(&site.config("", "").replace(&site.password, "mistaken"));
    assert!(result == "FTP:INVALID_CREDENTIALS" && !log.contains("mistaken"), "{log}");
}

#[test]
fn a_password_that_the_server_repeats_is_not_shown() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        client.write_all(b"220 Ready\r\n").unwrap();
        for (line, code) in BufReader::new(&client).lines().zip([331, 500]) {
            write!(&client, "{code} {}?\r\n", line.unwrap()).unwrap();
        }
    });
    let connection = format!(r#"<ftp:connection host="127.0.0.1" port="{port}" username="u" password="it's-hush"/>"#);
    let read = scheduled(r#"<ftp:read config-ref="server" path="a"/>"#);
    let sandbox = Sandbox::with_app(&format!(r#"<ftp:config name="server">{connection}</ftp:config>{read}"#));
    let log = sandbox.once_with(&[], 1).1;
    assert!(log.contains("500 PASS ***?") && !log.contains("hush"), "{log}");
}

#[test]
fn ascii_mode_converts_line_ends() {
    let site = Site::start(Kind::Pyftpdlib);
    site.put("in/a.txt", "one\r\ntwo\n", 0);
    let steps =
        r#"<x:list $ directoryPath="in"/><foreach><file:write path="copy"/><x:write $ path="b.txt"/></foreach>"#;
    site.deploy(&site.config(r#"transferMode="ASCII""#, ""), &scheduled(steps));
    site.once();
    assert_eq!([site.read("copy"), site.read("srv/b.txt")], ["one\ntwo\n"; 2]);
}

#[test]
fn names_are_latin_1_unless_the_connection_says_otherwise() {
    let site = Site::start(Kind::Vsftpd);
    site.put("a", "text", 0);
    fs::rename(site.path("srv/a"), site.path("srv/in").join(OsStr::from_bytes(b"\xe9.txt"))).unwrap();
    site.record_files(r#"autoDelete="true""#);
    assert!(site.once() == ["é.txt=text"] && site.names("in").is_empty());
    site.deploy(&site.config("", ""), &scheduled(r#"<x:read $ path="日本.txt"/>"#));
    assert_mentions(&site.once_with(&[], 1).1, &["FTPS:ILLEGAL_PATH", "controlEncoding"]);
}

#[test]
fn a_change_that_the_listing_does_not_show_is_found() {
    let site = Site::start(Kind::Vsftpd);
    site.deploy(&site.config("", ""), &listening(WATERMARK, "", &record("payload")));
    let _running = site.start(&[]);
    // The same size, and nearly always the same minute.
    for text in ["one", "two", "six"] {
        site.write("delivery", text);
        fs::rename(site.path("delivery"), site.path("srv/in/a.txt")).unwrap();
        eventually("the change arrives", || site.lines().last().is_some_and(|last| last == text));
    }
    assert_eq!(site.lines(), ["one", "two", "six"]);
}
