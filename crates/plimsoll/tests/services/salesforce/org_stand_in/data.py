"""The org's objects, its records, and the rules for writing them."""

from datetime import UTC, datetime
from typing import Any

from .wire import Json, Refusal

STARTED = datetime.now(UTC).replace(microsecond=0)
STAMPS = ("CreatedDate", "LastModifiedDate", "SystemModstamp")
SYSTEM = {"Id": "id", "IsDeleted": "boolean"} | dict.fromkeys(STAMPS, "datetime")
OBJECTS = {
    "Account": {
        "Name": "string",
        "Type": "string",
        "Code__c": "string",
        "NumberOfEmployees": "int",
        "AnnualRevenue": "double",
        "Active__c": "boolean",
        "Opened__c": "date",
        "Seen__c": "datetime",
    },
    "Contact": {"LastName": "string", "Email": "string", "AccountId": "reference", "Reads__c": "formula"},
    "Wide__c": {"Name": "string"} | {f"A_field_with_a_rather_long_name_{n}__c": "string" for n in range(500)},
}
PREFIXES = {"Account": "001", "Contact": "003", "Wide__c": "a00"}


def field_name(kind: str, written: str) -> str:
    for name in SYSTEM | OBJECTS[kind]:
        if name.lower() == written.lower():
            return name
    raise Refusal(400, "INVALID_FIELD", f"No such column '{written}' on entity '{kind}'")


def field_type(kind: str, name: str) -> str:
    return SYSTEM.get(name) or OBJECTS[kind][name]


def object_name(written: str) -> str:
    for name in OBJECTS:
        if name.lower() == written.lower():
            return name
    raise Refusal(400, "INVALID_TYPE", f"sObject type '{written}' is not supported")


def time_text(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.000+0000")


def describe(kind: str) -> Json:
    def field(name: str, of: str) -> Json:
        is_formula = of == "formula"
        return {"name": name, "type": "double" if is_formula else of, "updateable": not (is_formula or name in SYSTEM)}

    return {"name": kind, "fields": [field(name, of) for name, of in (SYSTEM | OBJECTS[kind]).items()]}


def stored(of: str, value: Any) -> Any:
    if value is None or value == "":
        return None
    try:
        match of:
            case "int":
                return int(value)
            case "double":
                return float(value)
            case "boolean":
                return ["false", "true"].index(str(value).lower()) == 1
            case "date":
                return datetime.fromisoformat(value).date().isoformat()
            case "datetime":
                return time_text(datetime.fromisoformat(value))
    except (ValueError, TypeError):
        raise Refusal(400, "JSON_PARSER_ERROR", f"Cannot deserialize instance of {of} from {value}") from None
    return str(value)


def failure(code: str, message: str, *fields: str) -> Json:
    return {"success": False, "errors": [{"statusCode": code, "message": message, "fields": list(fields)}]}


class Data:
    def __init__(self) -> None:
        self.now = STARTED
        self.tables: dict[str, dict[str, Json]] = {kind: {} for kind in OBJECTS}
        self.reads = 0
        self.is_read_only = False

    def read(self, record: Json, name: str) -> Any:
        """The formula stands for one with NOW(), whose value changes without an edit."""
        self.reads += 1
        return float(self.reads) if name == "Reads__c" else record.get(name)

    def find(self, kind: str, name: str, value: Any) -> Json | None:
        table = self.tables[kind]
        found = table.get(value) if name == "Id" else next((it for it in table.values() if it.get(name) == value), None)
        return None if found is None or found["IsDeleted"] else found

    def parse(self, kind: str, given: Json) -> Json:
        fields = {}
        for written, value in given.items():
            if written == "Account" and kind == "Contact":
                ((key, wanted),) = (pair for pair in value.items() if pair[0] != "attributes")
                fields["AccountId"] = (self.find("Account", key, wanted) or {}).get("Id")
            elif written != "attributes":
                name = field_name(kind, written)
                fields[name] = stored(field_type(kind, name), value)
        return fields

    def write(self, operation: str, kind: str, fields: Json, key: str = "Id") -> Json:
        """Gives the record's result."""
        if self.is_read_only:
            return failure("INSERT_UPDATE_DELETE_NOT_ALLOWED_DURING_MAINTENANCE", "no updates during maintenance")
        if operation == "insert" and fields.get("Id"):
            return failure("INVALID_FIELD_FOR_INSERT_UPDATE", "cannot specify Id in an insert call", "Id")
        if operation != "insert" and not fields.get(key) and (operation, key) != ("upsert", "Id"):
            return failure("MISSING_ARGUMENT", f"{key} not specified")
        old = None if operation == "insert" else self.find(kind, key, fields.get(key))
        if old is None and operation != "insert" and key == "Id" and fields.get("Id"):
            return failure("ENTITY_IS_DELETED", "entity is deleted")
        if read_only := [name for name in fields if name in STAMPS]:
            return failure("INVALID_FIELD_FOR_INSERT_UPDATE", "Unable to create/update fields", *read_only)
        new: Json = (old or {}) | fields | {"IsDeleted": operation in ("delete", "hardDelete")}
        required = next(iter(OBJECTS[kind]))
        if not new.get(required):
            return failure("REQUIRED_FIELD_MISSING", f"Required fields are missing: [{required}]", required)
        new |= dict.fromkeys(STAMPS[1:] if old else STAMPS, time_text(self.now))
        new["Id"] = new.get("Id") or f"{PREFIXES[kind]}{len(self.tables[kind]) + 1:012}AAA"
        self.tables[kind][new["Id"]] = new
        created = {"created": old is None} if operation == "upsert" else {}
        return {"id": new["Id"], "success": True, "errors": []} | created

    def delete(self, record_id: str) -> Json:
        for kind, prefix in PREFIXES.items():
            if record_id.startswith(prefix):
                return self.write("delete", kind, {"Id": record_id})
        return failure("MALFORMED_ID", f"malformed id {record_id}")
