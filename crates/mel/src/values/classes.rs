//! The Java classes that scripts can name, and how they are related.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use plimsoll_value::{Text, Value};

use super::{Kind, extension, numbers};
use crate::error::Error;
use crate::library;

pub(crate) const ARRAY: &str = "java.lang.Object[]";
pub(crate) const BYTES: &str = "byte[]";
pub(crate) const THROWABLE: &str = "java.lang.Throwable";
const OBJECT: &str = "java.lang.Object";
pub(crate) const NULL_PAYLOAD: &str = "org.mule.transport.NullPayload";

/// On each line a class, and then those that extend it. A name with no package has the last package written.
const HIERARCHY: &str = "\
java.lang.Number Byte Short Integer Long Float Double java.math.BigDecimal BigInteger
java.lang.CharSequence String StringBuilder StringBuffer groovy.lang.GString
java.lang.Comparable Number String Boolean Character java.util.Date
java.lang.Iterable java.util.Collection
java.util.Collection List Set
java.util.List ArrayList LinkedList Vector
java.util.Set HashSet TreeSet
java.util.HashSet LinkedHashSet
java.util.Map HashMap TreeMap Hashtable Properties java.util.concurrent.ConcurrentHashMap
java.util.HashMap LinkedHashMap
java.util.Date java.sql.Date Time Timestamp
java.util.Calendar GregorianCalendar
java.text.DateFormat SimpleDateFormat
java.text.NumberFormat DecimalFormat
java.time.temporal.Temporal java.time.Instant LocalDate LocalTime LocalDateTime OffsetDateTime ZonedDateTime
org.w3c.dom.Node Element Document NodeList org.dom4j.Node
org.dom4j.Node Element Document
java.lang.Object java.io.InputStream Serializable groovy.lang.Closure java.util.Iterator java.util.Map.Entry \
org.mule.api.MuleMessage
java.lang.Throwable Exception Error
java.lang.Error AssertionError
java.lang.Exception RuntimeException InterruptedException ClassNotFoundException java.io.IOException \
java.sql.SQLException java.text.ParseException java.util.concurrent.TimeoutException org.mule.api.MuleException
java.lang.RuntimeException ArithmeticException ClassCastException IllegalArgumentException IllegalStateException \
IndexOutOfBoundsException NullPointerException UnsupportedOperationException java.util.NoSuchElementException \
java.time.DateTimeException org.mule.api.MuleRuntimeException groovy.lang.MissingMethodException \
MissingPropertyException groovy.json.JsonException
java.lang.IllegalArgumentException NumberFormatException
java.lang.IndexOutOfBoundsException ArrayIndexOutOfBoundsException StringIndexOutOfBoundsException
java.io.IOException EOFException FileNotFoundException InterruptedIOException java.net.SocketException \
UnknownHostException MalformedURLException javax.net.ssl.SSLException
java.io.InterruptedIOException java.net.SocketTimeoutException
java.net.SocketException BindException ConnectException NoRouteToHostException
java.sql.SQLException BatchUpdateException SQLIntegrityConstraintViolationException SQLSyntaxErrorException \
SQLTimeoutException
org.mule.api.MuleRuntimeException org.mule.api.expression.ExpressionRuntimeException
org.mule.api.expression.ExpressionRuntimeException RequiredValueException
org.mule.api.MuleException MessagingException DefaultMuleException org.mule.api.transformer.TransformerException \
org.mule.api.store.ObjectStoreException
org.mule.api.store.ObjectStoreException ObjectAlreadyExistsException ObjectDoesNotExistException
org.mule.api.MessagingException org.mule.api.routing.RoutingException org.mule.api.routing.filter.FilterUnacceptedException \
org.mule.api.transformer.TransformerMessagingException org.mule.component.ComponentException \
org.mule.module.http.internal.request.ResponseValidatorException";

/// The packages whose classes need no import, in order of precedence.
const IMPLIED: [&str; 8] =
    ["java.lang", "java.util", "java.io", "java.net", "java.math", "groovy.lang", "groovy.util", "java.util.regex"];
const SHORT_NAMES: [(&str, &str); 13] = [
    ("boolean", "java.lang.Boolean"),
    ("byte", "java.lang.Byte"),
    ("char", "java.lang.Character"),
    ("short", "java.lang.Short"),
    ("int", "java.lang.Integer"),
    ("long", "java.lang.Long"),
    ("float", "java.lang.Float"),
    ("double", "java.lang.Double"),
    ("NullPayload", NULL_PAYLOAD),
    ("DataHandler", "javax.activation.DataHandler"),
    ("DateTime", "org.mule.el.datetime.DateTime"),
    ("Map.Entry", "java.util.Map.Entry"),
    ("Object", OBJECT),
];
/// Any exception of these packages may be named, since errors of connectors carry such names.
const EXCEPTION_PACKAGES: &str = "java. javax. org.mule. com.mulesoft. com.sforce. org.apache. org.springframework. \
    org.codehaus. org.xml. com.fasterxml. com.jcraft. com.mysql. org.postgresql. com.sun.mail. groovy.";

/// The direct superclasses of each class.
static PARENTS: LazyLock<HashMap<String, Vec<&'static str>>> = LazyLock::new(|| {
    let mut parents: HashMap<_, Vec<_>> = HashMap::new();
    for line in HIERARCHY.lines() {
        let (mut package, parent) = ("", line.split(' ').next().unwrap_or_default());
        for name in line.split(' ') {
            package = name.rsplit_once('.').map_or(package, |(package, _)| package);
            let class = format!("{package}.{}", simple_name(name));
            parents.entry(class).or_default().extend((name != parent).then_some(parent));
        }
    }
    parents
});

/// A class as a value.
#[derive(Debug, PartialEq)]
pub(crate) struct Class(pub Text);
extension!(Class, |class| format!("class {}", class.0));

impl Class {
    pub fn value(name: Text) -> Value {
        Value::Extension(Arc::new(Class(name)))
    }
}

pub(crate) fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

fn looks_thrown(class: &str) -> bool {
    class.ends_with("Exception") || class.ends_with("Fault")
}

fn is_listed(class: &str) -> bool {
    PARENTS.contains_key(class) || library::has_class(class) || class == BYTES
}

pub(crate) fn by_full_name(name: &str) -> Option<Text> {
    let is_exception = looks_thrown(name) && EXCEPTION_PACKAGES.split(' ').any(|package| name.starts_with(package));
    (is_listed(name) || is_exception).then(|| name.into())
}

pub(crate) fn by_simple_name(name: &str) -> Option<Text> {
    if let Some((_, class)) = SHORT_NAMES.iter().find(|(short, _)| *short == name) {
        return Some(Text::new_static(class));
    }
    let mut candidates = IMPLIED.iter().map(|package| format!("{package}.{name}"));
    candidates.find(|class| name.starts_with(char::is_uppercase) && is_listed(class)).map(Text::from)
}

/// Whether a Java class is `ancestor` or extends it. One that is not known here is judged by its name.
pub(crate) fn is_subclass(class: &str, ancestor: &str) -> bool {
    class == ancestor
        || ancestor == OBJECT
        || match PARENTS.get(class) {
            Some(parents) => parents.iter().any(|parent| is_subclass(parent, ancestor)),
            None => looks_thrown(class) && is_subclass("java.lang.Exception", ancestor),
        }
}

pub(crate) fn class_of(value: &Value) -> Text {
    let kind = Kind::of(value);
    Text::new_static(match (kind, value.plain()) {
        (Kind::Exception, _) => return value.get("className").and_then(Value::as_str).unwrap_or(THROWABLE).into(),
        (Kind::JavaTime, Value::Date(_)) => "java.time.LocalDate",
        (Kind::JavaTime, Value::LocalTime(_)) => "java.time.LocalTime",
        (Kind::JavaTime, Value::LocalDateTime(_)) => "java.time.LocalDateTime",
        (Kind::JavaTime, _) => "java.time.ZonedDateTime",
        (Kind::Temporal, Value::Date(_)) => "java.sql.Date",
        (Kind::Temporal, Value::LocalTime(_) | Value::Time(_)) => "java.sql.Time",
        (Kind::Temporal, _) => "java.sql.Timestamp",
        (Kind::Number, Value::Number(number)) => match number.to_i64() {
            _ if number.scale() > 0 => "java.math.BigDecimal",
            Some(whole) if i32::try_from(whole).is_ok() => "java.lang.Integer",
            Some(_) => "java.lang.Long",
            None => "java.math.BigInteger",
        },
        (Kind::Null, _) => NULL_PAYLOAD,
        (Kind::Boolean, _) => "java.lang.Boolean",
        (Kind::String, _) => "java.lang.String",
        (Kind::Bytes, _) => BYTES,
        (Kind::List, _) => "java.util.ArrayList",
        (Kind::Map | Kind::Scope, _) => "java.util.LinkedHashMap",
        (Kind::Zone, _) => "java.util.TimeZone",
        (Kind::Duration, _) => "java.time.Duration",
        (Kind::Closure, _) => "groovy.lang.Closure",
        _ => kind.class().unwrap_or(OBJECT),
    })
}

/// `instanceof`. Where one kind of value stands for several classes, it is an instance of each.
pub(crate) fn is_instance(value: &Value, class: &str) -> bool {
    match (Kind::of(value), class) {
        (Kind::Null, _) => class == NULL_PAYLOAD,
        (Kind::Number, "java.lang.Long") => numbers::is_whole(value),
        (Kind::Number, "java.lang.Double") => !numbers::is_whole(value),
        (Kind::Bytes, "java.io.InputStream") | (Kind::List, ARRAY) | (_, "java.io.Serializable") => true,
        (Kind::Builder, "java.lang.StringBuffer") | (Kind::Message, "org.mule.api.MuleMessage") => true,
        (Kind::Document, "org.dom4j.Document") | (Kind::Element, "org.dom4j.Element") => true,
        (Kind::List, "org.w3c.dom.NodeList") => {
            value.as_array().is_some_and(|items| items.iter().all(|it| Kind::of(it).is(Kind::Node)))
        }
        _ => is_subclass(&class_of(value), class),
    }
}

/// Names a value's class for an error. The value itself may be a secret.
pub(crate) fn describe(value: &Value) -> String {
    if value.is_null() { "null".into() } else { format!("a value of class {}", simple_name(&class_of(value))) }
}

pub(crate) fn mismatch(wanted: &str, value: &Value) -> Error {
    let message = format!("expected {wanted}, but got {}", describe(value));
    if value.is_null() { Error::null(message) } else { Error::of("java.lang.ClassCastException", message) }
}
