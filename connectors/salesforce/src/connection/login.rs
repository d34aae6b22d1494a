//! The requests that open a session, and their answers.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use plimsoll_net::SigningKey;
use plimsoll_net::http::oauth::{Grant, Token};
use plimsoll_net::http::{HeaderValue, Login, Method, Request, Response, Url, header};
use plimsoll_sdk::jiff::Timestamp;
use plimsoll_sdk::value::{ByteStream, Bytes};
use plimsoll_sdk::{Error, MediaType, Value, formats};
use url::form_urlencoded::Serializer;

use crate::errors::{CONNECTIVITY, Refusal};
use crate::records::{object, to_json};

/// Salesforce takes a JWT that expires within three minutes.
const JWT_LIFE: Duration = Duration::from_secs(170);

pub(crate) struct LoginMethod {
    pub url: Url,
    pub credentials: Credentials,
}

/// A user's password has the security token at its end.
pub(crate) enum Credentials {
    User(Login),
    Client(Login),
    ClientAndUser(Login, Login),
    Jwt { key: SigningKey, issuer: String, subject: String, audience: Option<String> },
}

impl LoginMethod {
    pub(super) fn request(&self, now: Timestamp) -> Result<Request, Error> {
        let assertion;
        let form: &[(&str, &str)] = match &self.credentials {
            Credentials::User(user) => return Ok(self.soap_request(user)),
            Credentials::Client(client) => {
                let (token_url, client) = (self.url.clone(), client.clone());
                return Ok(Grant { token_url, client, refresh_token: None, scopes: None, is_in_body: true }.request());
            }
            Credentials::ClientAndUser(client, user) => &[
                ("grant_type", "password"),
                ("client_id", &client.username),
                ("client_secret", &client.password),
                ("username", &user.username),
                ("password", &user.password),
            ],
            Credentials::Jwt { key, issuer, subject, audience } => {
                let claims = object([
                    ("iss", issuer.as_str().into()),
                    ("sub", subject.as_str().into()),
                    ("aud", audience.as_deref().unwrap_or(self.usual_audience()).into()),
                    ("exp", (now.as_second() + JWT_LIFE.as_secs() as i64).into()),
                ]);
                assertion = signed(&claims, key)?;
                &[("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"), ("assertion", &assertion)]
            }
        };
        Ok(self.post("application/x-www-form-urlencoded", Serializer::new(String::new()).extend_pairs(form).finish()))
    }

    fn usual_audience(&self) -> &'static str {
        match self.url.host_str().is_some_and(|host| host == "test.salesforce.com" || host.contains(".sandbox.")) {
            true => "https://test.salesforce.com",
            false => "https://login.salesforce.com",
        }
    }

    fn soap_request(&self, user: &Login) -> Request {
        let [username, password] =
            [&user.username, &user.password].map(|text| quick_xml::escape::partial_escape(text.as_str()));
        let envelope = format!(
            "<s:Envelope xmlns:s=\"http://schemas.xmlsoap.org/soap/envelope/\"><s:Body>\
             <login xmlns=\"urn:partner.soap.sforce.com\"><username>{username}</username>\
             <password>{password}</password></login></s:Body></s:Envelope>"
        );
        let mut request = self.post("text/xml; charset=UTF-8", envelope);
        request.headers.insert("soapaction", HeaderValue::from_static("login"));
        request
    }

    /// It follows no redirect, since its body holds a secret.
    fn post(&self, content_type: &'static str, body: String) -> Request {
        let mut request = Request::new(Method::POST, self.url.clone());
        request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
        request.body = Some(ByteStream::new(Bytes::from(body)));
        (request.follows_redirects, request.max_response_bytes) = (false, 1 << 20);
        request
    }

    /// The session's token and the org's address, or why there are none.
    pub(super) fn read(&self, response: &Response) -> Result<(Token, Url), String> {
        let [token, instance] = match self.credentials {
            Credentials::User(_) => soap_session(response)?,
            _ if !response.status.is_success() => return Err(Refusal::of(response).into_error().message().into()),
            _ => {
                let body = formats::read(&response.body).unwrap_or_default();
                ["access_token", "instance_url"].map(|name| body.get(name)?.as_str().map(String::from))
            }
        };
        let token = token.and_then(|token| Token::bearer(&token, None));
        let instance = instance.and_then(|instance| Url::parse(&instance).ok());
        match token.zip(instance) {
            Some((_, url)) if url.scheme() != "https" && url.scheme() != self.url.scheme() => {
                Err("the org's address is not HTTPS".into())
            }
            session => session.ok_or_else(|| format!("the answer, an HTTP {}, holds no session", response.status)),
        }
    }
}

fn soap_session(response: &Response) -> Result<[Option<String>; 2], String> {
    let text = formats::to_text(&response.body.clone().with_media_type(MediaType::TEXT)).unwrap_or_default();
    let Ok(document) = roxmltree::Document::parse(&text) else { return Ok([None, None]) };
    let find = |name| document.descendants().find(|node| node.tag_name().name() == name)?.text().map(String::from);
    match find("faultstring") {
        Some(fault) => Err(format!("{fault:.500}")),
        None if find("passwordExpired").as_deref() == Some("true") => Err("the password has expired".into()),
        None => Ok(["sessionId", "serverUrl"].map(find)),
    }
}

fn signed(claims: &Value, key: &SigningKey) -> Result<String, Error> {
    let encode = |bytes: &[u8]| BASE64_URL_SAFE_NO_PAD.encode(bytes);
    let content = format!("{}.{}", encode(br#"{"alg":"RS256"}"#), encode(&to_json(claims)?));
    let signature = key.sign_rs256(content.as_bytes()).map_err(|cause| Error::outage(CONNECTIVITY, cause))?;
    Ok(format!("{content}.{}", encode(&signature)))
}
