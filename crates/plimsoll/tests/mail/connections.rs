//! TLS, STARTTLS and log-ins, on all three protocols.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};

use crate::mailbox::Mailbox;
use crate::servers::{IMAP, IMAPS, POP3, POP3S, SECRET, SMTP, SMTP_STARTTLS, SMTPS, Server};
use crate::support::{Sandbox, assert_mentions, record, scheduled};

fn property(key: &str, value: &str) -> String {
    format!(r#"<email:properties><email:property key="{key}" value="{value}"/></email:properties>"#)
}

fn starttls(protocol: &str) -> String {
    property(&format!("mail.{protocol}.starttls.enable"), "true")
}

/// An app that counts mail or sends one, over a connection such as `imaps`.
fn app(kind: &str, attributes: &str, children: &str) -> String {
    let protocol = &kind[..4];
    let step = match protocol {
        "smtp" => r#"<email:send config-ref="it" toAddresses="a@example.com"/>"#.into(),
        _ => format!(r#"<email:count-messages-{protocol} config-ref="it"/>{}"#, record("payload")),
    };
    let connection =
        format!(r#"<email:{kind}-connection {attributes} readTimeout="60">{children}</email:{kind}-connection>"#);
    format!(r#"<email:{protocol}-config name="it">{connection}</email:{protocol}-config>{}"#, scheduled(&step))
}

fn sender(sink: &Server, port: u16) -> String {
    format!(r#"host="{}" port="{port}" user="shop@example.com" password="{SECRET}""#, sink.host)
}

fn without_password(account: &str) -> String {
    account.replace(&format!(r#"password="{SECRET}""#), "")
}

/// A `plimsoll:oauth` whose issuer gives a token that has been revoked, and then the valid one.
fn oauth(host: Ipv4Addr, has_refresh_token: bool) -> String {
    let issuer = TcpListener::bind((host, 0)).unwrap();
    let url = format!("http://{}/token", issuer.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((token, refresh_token), client) in
            [("revoked", "first"), (SECRET, "next")].into_iter().zip(issuer.incoming())
        {
            let mut client = BufReader::new(client.unwrap());
            let head: Vec<_> =
                client.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut form = String::new();
            client.by_ref().take(length.unwrap()).read_to_string(&mut form).unwrap();
            let grant =
                if has_refresh_token { &format!("refresh_token={refresh_token}") } else { "client_credentials" };
            assert_mentions(&form, &[grant, "client_secret=key", "scope=mail"]);
            let body = format!(r#"{{"access_token": "{token}", "refresh_token": "next", "expires_in": 3600}}"#);
            write!(client.get_mut(), "HTTP/1.0 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        }
    });
    let first = if has_refresh_token { r#"refreshToken="first""# } else { "" };
    format!(r#"<plimsoll:oauth tokenUrl="{url}" clientId="app" clientSecret="key" scopes="mail" {first}/>"#)
}

#[test]
fn a_mailbox_is_read_over_tls_and_starttls_if_its_certificate_is_trusted() {
    let mailbox = Mailbox::new();
    mailbox.deliver(&["one"]);
    for (kind, port) in [("imaps", IMAPS), ("pop3s", POP3S), ("imap", IMAP), ("pop3", POP3)] {
        let upgrade = if kind.len() == 4 { starttls(kind) } else { String::new() };
        mailbox.app(&app(kind, &mailbox.account(port), &(mailbox.server.trust() + &upgrade)));
        assert_eq!(mailbox.once(), ["1"]);
        mailbox.app(&app(kind, &mailbox.account(port), &upgrade));
        assert_mentions(&mailbox.once_with(&[], 1).1, &["EMAIL:SSL_ERROR"]);
    }
    mailbox.app(&app("imaps", &mailbox.account(IMAPS), &property("mail.imap.ssl.trust", "*")));
    assert_eq!(mailbox.once(), ["1"]);
    let said = mailbox.relay.take_said();
    assert_mentions(&said, &["STARTTLS", "STLS"]);
    assert!(!said.contains("AUTHENTICATE") && !said.contains("USER "));
}

#[test]
fn no_password_goes_to_a_server_that_lacks_the_starttls_that_was_asked_for() {
    let (mailbox, sink) = (Mailbox::on(Server::dovecot("ssl = no")), Server::sink());
    for (kind, account) in
        [("imap", mailbox.account(IMAP)), ("pop3", mailbox.account(POP3)), ("smtp", sender(&sink, SMTP))]
    {
        mailbox.app(&app(kind, &account, &starttls(kind)));
        assert_mentions(&mailbox.once_with(&[], 1).1, &["EMAIL:SSL_ERROR"]);
    }
    let said = mailbox.relay.take_said();
    assert!(!said.contains("AUTHENTICATE") && !said.contains("USER ") && sink.received().is_empty());
}

#[test]
fn a_mailbox_takes_a_password_or_a_token_and_a_wrong_one_is_not_logged() {
    let mailbox = Mailbox::new();
    mailbox.app(&app("imap", &mailbox.account(IMAP), &property("mail.imap.auth.plain.disable", "true")));
    assert_eq!(mailbox.once(), ["0"]);
    assert_mentions(&mailbox.relay.take_said(), &["LOGIN \"reader\""]);
    for (kind, port) in [("imap", IMAP), ("pop3", POP3)] {
        let account = mailbox.account(port);
        mailbox.app(&app(kind, &without_password(&account), &oauth(mailbox.server.host, false)));
        assert_eq!(mailbox.once(), ["0"]);
        assert_eq!(mailbox.relay.take_said().matches(" XOAUTH2").count(), 2);
        mailbox.app(&app(kind, &account.replace(SECRET, "guesswork"), ""));
        let log = mailbox.once_with(&[], 1).1;
        assert!(log.contains("EMAIL:INVALID_CREDENTIALS") && !log.contains("guesswork"), "{log}");
    }
}

#[test]
fn mail_is_sent_over_tls_and_starttls_with_each_log_in() {
    let (sink, sandbox) = (Server::sink(), Sandbox::new());
    let mechanism = |name| property("mail.smtp.auth.mechanisms", name);
    for (kind, account, children, login) in [
        ("smtp", sender(&sink, SMTP_STARTTLS), starttls("smtp"), "PLAIN"),
        ("smtps", sender(&sink, SMTPS), mechanism("LOGIN"), "LOGIN"),
        ("smtps", sender(&sink, SMTPS), mechanism("XOAUTH2"), "XOAUTH2"),
        ("smtps", without_password(&sender(&sink, SMTPS)), oauth(sink.host, true), "XOAUTH2"),
    ] {
        sandbox.app(&app(kind, &account, &(sink.trust() + &children)));
        sandbox.once();
        let [mail] = &sink.received()[..] else { panic!("not one mail") };
        assert!(mail["tls"] == true && mail["login"] == login && mail["from"] == "shop@example.com", "{mail}");
    }
    sandbox.app(&app("smtps", &sender(&sink, SMTPS).replace(SECRET, "guesswork"), &sink.trust()));
    assert_mentions(&sandbox.once_with(&[], 1).1, &["EMAIL:AUTHENTICATION"]);
}

#[test]
fn a_password_that_the_server_repeats_is_not_shown() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut client = server.accept().unwrap().0;
        client.write_all(b"* OK\r\n").unwrap();
        for (line, verdict) in BufReader::new(&client).lines().map(Result::unwrap).zip(["OK", "BAD"]) {
            write!(&client, "{}\r\n", line.replacen(' ', &format!(" {verdict} "), 1)).unwrap();
        }
    });
    let account = format!(r#"host="127.0.0.1" port="{port}" user="u" password="so\hush""#);
    let log = Sandbox::with_app(&app("imap", &account, "")).once_with(&[], 1).1;
    assert!(log.contains("BAD LOGIN") && !log.contains("hush"), "{log}");
}

#[test]
fn a_silent_server_times_out() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let account =
        format!(r#"host="127.0.0.1" port="{}" timeoutUnit="MILLISECONDS""#, silent.local_addr().unwrap().port());
    let sandbox = Sandbox::with_app(&app("imap", &account, ""));
    assert_mentions(&sandbox.once_with(&[], 1).1, &["EMAIL:CONNECTION_TIMEOUT"]);
    sandbox.app(&app("smtp", &account, r#"<reconnection failsDeployment="true"/>"#));
    assert_mentions(&sandbox.once_with(&[], 2).1, &["did not answer"]);
}

#[test]
fn an_unknown_property_does_not_load() {
    let sandbox = Sandbox::with_app(&app("imap", r#"host="localhost""#, &property("mail.imap.socks.host", "x")));
    assert_mentions(&sandbox.plimsoll(&["check", "app.xml"], 1).stdout, &["`mail.imap.socks.host` is not supported"]);
}
