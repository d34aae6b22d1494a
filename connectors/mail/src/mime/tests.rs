use super::{Content, Flaw, Naming, Part};

fn content(mail: impl AsRef<[u8]>) -> Result<Content, Flaw> {
    Content::of(Part::mail(mail.as_ref())?, Naming::HeadersAndSubject)
}

fn body(headers: &str, body: &[u8]) -> Result<String, Flaw> {
    content([headers.as_bytes(), b"\r\n\r\n", body].concat()).map(|content| content.body)
}

fn multipart(subtype: &str, parts: &[&str]) -> String {
    let parts: String = parts.iter().map(|part| format!("--{subtype}\r\n{part}\r\n")).collect();
    format!("Content-Type: multipart/{subtype}; boundary={subtype}\r\n\r\n{parts}--{subtype}--\r\n")
}

fn file(name: &str) -> String {
    format!("Content-Type: text/csv\r\nContent-Disposition: attachment; filename{name}\r\n\r\na,b")
}

fn names(mail: String) -> Vec<String> {
    content(mail).expect("a mail").attachments.into_iter().map(|attachment| attachment.name).collect()
}

#[test]
fn a_body_is_decoded_by_its_transfer_encoding_and_character_set() {
    for (charset, encoding, bytes, text) in [
        ("ISO-8859-1", "Quoted-Printable", &b"Gr=FC=\r\n=DFe =3D 1=1"[..], "Grüße = 1=1"),
        ("\"utf-8\"", "BASE64", b"R3LDvMOf\r\nZQ==", "Grüße"),
        ("koi8-r", "8bit", b"\xf0\xd2\xc9", "При"),
        ("Shift_JIS", "8bit", b"\x93\xfa\x96\x7b", "日本"),
        ("iso-2022-jp", "7bit", b"\x1b$BF|K\\\x1b(B", "日本"),
        ("us-ascii", "7bit", b"5 \x80", "5 €"),
        ("us-ascii", "7bit", "5 €".as_bytes(), "5 €"),
    ] {
        let headers = format!("content-type: TEXT/plain; charset={charset}\r\nContent-Transfer-Encoding: {encoding}");
        assert_eq!(body(&headers, bytes).as_deref(), Ok(text));
    }
}

#[test]
fn alternatives_are_joined_and_links_name_their_attachments() {
    let picture = "Content-Type: image/png; name=logo.png\r\nContent-ID: <x1>\r\n\r\nPNG";
    let page = multipart("related", &["Content-Type: text/html\r\n\r\n<img src=\"cid:x1\">", picture]);
    let mail = multipart("mixed", &[&multipart("alternative", &["\r\nHello", &page]), &file("=a.csv")]);
    assert_eq!(content(&mail).expect("a mail").body, "Hello\n<img src=\"cid:logo.png\">");
    assert_eq!(names(mail), ["logo.png", "a.csv"]);
}

#[test]
fn an_attachment_keeps_its_bytes_whatever_its_character_set() {
    let part = "Content-Type: text/csv; charset=latin1; name=a.csv\r\nContent-Transfer-Encoding: base64\r\n\r\n/Ao=";
    assert_eq!(content(multipart("mixed", &[part])).expect("a mail").attachments[0].bytes, &b"\xfc\n"[..]);
}

#[test]
fn names_of_attachments_are_decoded_distinct_and_lead_out_of_no_folder() {
    let written = ["=a.csv", "=a.csv", "=\"../../x\"", "=\"..\"", "*=utf-8''%C3%BC%0A.csv", "=\"=?utf-8?B?w6Q=?=\""];
    let mut parts = written.map(file).to_vec();
    parts.push("Content-Type: message/rfc822\r\n\r\nSubject: Re: a/b\r\n\r\nInner".into());
    parts.insert(0, "\r\nText".into());
    let mail = multipart("mixed", &parts.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(names(mail), ["Re: a_b", "ä", "ü_.csv", "__", ".._.._x", "a.csv", "a_1.csv"]);
}

#[test]
fn what_cannot_be_decoded_is_refused_with_its_cause() {
    let whole = multipart("mixed", &["\r\nText", &file("=a.csv")]);
    let nested = (0..40).fold("\r\nText".to_owned(), |inner, depth| multipart(&format!("m{depth}x"), &[&inner]));
    for (mail, cause) in [
        ("Content-Type: text/plain; charset=klingon\r\n\r\nx", "unknown character set"),
        ("Content-Transfer-Encoding: rot13\r\n\r\nx", "unknown transfer encoding"),
        ("Content-Transfer-Encoding: base64\r\n\r\n!?", "not valid base64"),
        ("Content-Type: multipart/mixed\r\n\r\nx", "names no boundary"),
        (whole.trim_end_matches("--mixed--\r\n"), "middle of an attachment"),
        (&nested, "nested more than 32"),
        (&multipart("mixed", &["\r\nx"; 1001]), "more than 1000 parts"),
        (&format!("{}\r\nx", "A: b\r\n".repeat(200_000)), "1 MiB of headers"),
        (&multipart("mixed", &[&format!("A: b\r\nB: {}\r\n\r\nx", "b".repeat(1 << 20))]), "1 MiB of headers"),
        (&format!("Subject: {}\r\n\r\nx", "b".repeat(1 << 20)), "1 MiB of headers"),
        ("", "no headers"),
        ("Subject: x\r\rText\r\n", "carriage return alone"),
    ] {
        let flaw = content(mail).err().unwrap_or_default();
        assert!(flaw.contains(cause), "{flaw:?} for {cause}");
    }
}

#[test]
fn no_damage_to_a_mail_causes_a_panic_or_an_unsafe_name() {
    let text =
        "Content-Type: text/plain; charset=utf-16\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n=41=\r\n";
    let parts = multipart("mixed", &[&multipart("alternative", &[text]), &file("*0*=utf-8''a%2Fb")]);
    let mail = format!("From: =?utf-8?Q?J=C3=B6?= <j@example.com>\r\nDate: 5 Jan 2026 09:12 +0100\r\n{parts}");
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let mut bytes = mail.clone().into_bytes();
        for _ in 0..random.usize(1..6) {
            let (at, from) = (random.usize(..bytes.len()), random.usize(..bytes.len()));
            bytes[at] = if random.bool() { random.u8(..) } else { bytes[from] };
        }
        bytes.truncate(random.usize(..bytes.len() * 4));
        let part = Part::parse(&bytes);
        let _ = (part.sent(), part.reply_to(), part.fields().count());
        let attachments = content(&bytes).map(|content| content.attachments).unwrap_or_default();
        assert!(attachments.iter().all(|attachment| !attachment.name.contains(['/', '\\', '\0'])));
    }
}
