//! Base64, hexadecimal, digests and URL encoding, under their several Java names.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE, URL_SAFE_NO_PAD};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use plimsoll_value::{Bytes, Value};
use sha2::Digest;

use crate::error::{Error, Result, excerpt};
use crate::library::call::{Call, ok};
use crate::library::dates::util_dates::setting;
use crate::library::table::Group::{self, Of, Static};
use crate::library::table::def;
use crate::limits::check_text;
use crate::values::{Kind, object};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);
const FORM_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'*').remove(b'_').remove(b' ');

pub(in crate::library) const GROUPS: &[Group] = &[
    Of(
        Kind::Bytes,
        &[
            def("encodeBase64", 0..=0, |c| ok(c.this.as_bytes().map(|bytes| STANDARD.encode(bytes)))),
            def("encodeHex", 0..=0, |c| ok(c.this.as_bytes().map(hex::encode))),
        ],
    ),
    Of(
        Kind::String,
        &[
            def("decodeBase64", 0..=0, |c| from_base64(&c.this_text()?)),
            def("decodeHex", 0..=0, |c| from_hex(&c.this_text()?)),
        ],
    ),
    Static(
        "java.util.Base64",
        &[def("getEncoder getUrlEncoder getDecoder getUrlDecoder getMimeDecoder", 0..=0, |c| {
            ok(Kind::Base64.tag(c.name))
        })],
    ),
    Of(
        Kind::Base64,
        &[
            def("encode encodeToString", 1..=1, |c| {
                let text = (if c.this_text()?.contains("Url") { URL_SAFE } else { STANDARD }).encode(c.bytes(0)?);
                if c.name == "encode" { ok(Bytes::from(text)) } else { ok(text) }
            }),
            def("decode", 1..=1, |c| from_base64(&c.text(0)?)),
        ],
    ),
    Static(
        "org.apache.commons.codec.binary.Base64",
        &[
            def("encodeBase64", 1..=1, |c| ok(Bytes::from(STANDARD.encode(c.bytes(0)?)))),
            def("encodeBase64String", 1..=1, |c| ok(STANDARD.encode(c.bytes(0)?))),
            def("encodeBase64URLSafeString", 1..=1, |c| ok(URL_SAFE_NO_PAD.encode(c.bytes(0)?))),
            def("decodeBase64", 1..=1, |c| from_base64(&c.text(0)?)),
        ],
    ),
    Static(
        "javax.xml.bind.DatatypeConverter",
        &[
            def("printBase64Binary", 1..=1, |c| ok(STANDARD.encode(c.bytes(0)?))),
            def("parseBase64Binary", 1..=1, |c| from_base64(&c.text(0)?)),
            def("printHexBinary", 1..=1, |c| ok(hex::encode_upper(c.bytes(0)?))),
            def("parseHexBinary", 1..=1, |c| from_hex(&c.text(0)?)),
        ],
    ),
    Static(
        "org.apache.commons.codec.binary.Hex",
        &[
            def("encodeHexString", 1..=1, |c| ok(hex::encode(c.bytes(0)?))),
            def("decodeHex", 1..=1, |c| from_hex(&c.text(0)?)),
        ],
    ),
    Static(
        "org.apache.commons.codec.binary.StringUtils",
        &[def("newStringUtf8", 1..=1, |c| ok(c.optional_text(0)?)), def("getBytesUtf8", 1..=1, |c| ok(c.bytes(0)?))],
    ),
    Static(
        "org.apache.commons.codec.digest.DigestUtils",
        &[
            def("md5 sha1 sha256 sha384 sha512", 1..=1, |c| ok(digest(c.name, &c.bytes(0)?)?)),
            def("md5Hex shaHex sha1Hex sha256Hex sha384Hex sha512Hex", 1..=1, |c| {
                ok(hex::encode(digest(c.name.trim_end_matches("Hex"), &c.bytes(0)?)?))
            }),
        ],
    ),
    Static(
        "java.security.MessageDigest",
        &[def("getInstance", 1..=1, |c| {
            let algorithm = c.text(0)?;
            digest(&algorithm, &[])?;
            ok(Kind::Digest.tag(object([("algorithm", algorithm.into()), ("input", Bytes::new().into())])))
        })],
    ),
    Of(
        Kind::Digest,
        &[
            def("update", 1..=1, |c| input(c).and_then(|input| c.set_field("input", input.into()))).mutating(),
            def("reset", 0..=0, |c| c.set_field("input", Bytes::new().into())).mutating(),
            def("digest", 0..=1, |c| {
                let hash = digest(&setting(c, "algorithm"), &input(c)?)?;
                c.set_field("input", Bytes::new().into()).map(|_| hash.into())
            })
            .mutating(),
        ],
    ),
    Static(
        "java.net.URLEncoder",
        &[def("encode", 1..=2, |c| {
            let bytes = c.charset(1)?.encode(&c.text(0)?);
            ok(percent_encode(&bytes, FORM_ESCAPED).to_string().replace(' ', "+"))
        })],
    ),
    Static("java.net.URLDecoder", &[def("decode", 1..=2, url_decoded)]),
];

/// Either alphabet, with or without padding and line breaks.
fn from_base64(text: &str) -> Result {
    let text = text.replace(char::is_whitespace, "").replace('-', "+").replace('_', "/");
    ok(Bytes::from(LENIENT.decode(text).map_err(|error| Error::argument(format_args!("this is not Base64: {error}")))?))
}

fn from_hex(text: &str) -> Result {
    ok(Bytes::from(
        hex::decode(text).map_err(|error| Error::argument(format_args!("this is not hexadecimal: {error}")))?,
    ))
}

fn digest(algorithm: &str, bytes: &[u8]) -> Result<Bytes> {
    Ok(Bytes::from(match algorithm.to_ascii_lowercase().replace('-', "").as_str() {
        "md5" => md5::Md5::digest(bytes).to_vec(),
        "sha" | "sha1" => sha1::Sha1::digest(bytes).to_vec(),
        "sha256" => sha2::Sha256::digest(bytes).to_vec(),
        "sha384" => sha2::Sha384::digest(bytes).to_vec(),
        "sha512" => sha2::Sha512::digest(bytes).to_vec(),
        _ => return Err(Error::argument(format_args!("the digest `{}` is not supported", excerpt(algorithm)))),
    }))
}

/// What a digest was given so far, and then the argument.
fn input(c: &mut Call) -> Result<Bytes> {
    let mut input = c.field("input").as_bytes().map_or_else(Vec::new, |bytes| bytes.to_vec());
    if c.has(0) {
        input.extend_from_slice(&c.bytes(0)?);
    }
    c.run.budget.spend(input.len() / crate::limits::BYTES_PER_STEP)?;
    check_text(input.len()).map(|()| input.into())
}

fn url_decoded(c: &mut Call) -> Result<Value> {
    let (text, charset) = (c.text(0)?.replace('+', " "), c.charset(1)?);
    let is_escape = |after: &str| after.get(..2).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
    if !text.split('%').skip(1).all(is_escape) {
        return Err(Error::argument("a `%` is not followed by two hexadecimal digits"));
    }
    // Only ASCII can be escapes. Other characters are not in the character set, and stay as they are.
    let mut decoded = String::new();
    for piece in text.split_inclusive(|symbol: char| !symbol.is_ascii()) {
        let (escapes, other) = piece.split_at(piece.find(|symbol: char| !symbol.is_ascii()).unwrap_or(piece.len()));
        decoded.extend([&charset.decode(&percent_decode_str(escapes).collect::<Vec<_>>()), other]);
    }
    ok(decoded)
}
