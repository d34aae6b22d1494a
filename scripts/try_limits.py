#!/usr/bin/env python3
"""Tries the limits of docs/limits.md under a memory cap: just within each, and past it.

scripts/try_limits.py target/release/plimsoll [WORD...]

With words, only the trials whose names have one are run. It needs Linux, and 6 GiB each of memory and temporary space.
"""

import contextlib
import gzip
import os
import re
import shutil
import socket
import socketserver
import sqlite3
import subprocess
import sys
import tempfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

# Unlike a cap on address space, this counts only writable memory. That is still more than what is resident: each
# thread's stack and the unused half of a list count in full.
DATA_CAP = 6 * GIB
CPU_SECONDS = 120

# What --max-memory is in the trials of it, and the most that such a run may then have resident.
MAX_MEMORY, MAX_RESIDENT = GIB, 2 * GIB

# Writes the input of size n into the working directory, and gives the arguments that use it.
Prepare = Callable[[int], list[str]]


@dataclass
class Trial:
    name: str
    within: int | None
    past: int | None
    refusal: str
    prepare: Prepare


def expand(template: str, n: int) -> Iterator[bytes]:
    """In a template, § is n, and «text» comes n times, with a counter for ¤."""
    for index, part in enumerate(re.split("[«»]", template.replace("§", str(n)))):
        if index % 2 == 0:
            yield part.encode()
        elif "¤" in part:
            yield from (part.replace("¤", str(count)).encode() for count in range(n))
        else:
            yield from (part.encode() * min(64 * KIB, n - done) for done in range(0, n, 64 * KIB))


def write(name: str, template: str, n: int) -> None:
    with open(name, "wb") as file:
        file.writelines(expand(template, n))


def dataweave(script: str, name: str = "", document: str = "", media_type: str = "") -> Prepare:
    def prepare(n: int) -> list[str]:
        write("script.dwl", script, n)
        if name:
            write(name, document, n)
        options = ["-i", f"payload={name}"] * bool(name) + ["--mime", f"payload={media_type}"] * bool(media_type)
        return ["eval", "script.dwl", *options]

    return prepare


def document(extension: str, content: str, media_type: str = "") -> Prepare:
    """Reads all of a document into memory."""
    return dataweave("output json --- sizeOf([payload] orderBy 0)", f"input.{extension}", content, media_type)


def files(arguments: str, contents: dict[str, str]) -> Prepare:
    def prepare(n: int) -> list[str]:
        for name, template in contents.items():
            write(name, template, n)
        return arguments.split()

    return prepare


def mule(body: str) -> str:
    root = "http://www.mulesoft.org/schema/mule"
    prefixes = "batch compression email file http os scripting vm".split()
    namespaces = "".join(f' xmlns:{prefix}="{root}/{prefix}"' for prefix in prefixes)
    return f'<mule xmlns="{root}/core" xmlns:plimsoll="urn:plimsoll"{namespaces}>{body}</mule>'


SCHEDULE = '<scheduling-strategy><fixed-frequency frequency="1" timeUnit="DAYS"/></scheduling-strategy>'


def flow(steps: str, beside: str = "", **inputs: str) -> Prepare:
    app = mule(f'{beside}<flow name="main"><scheduler>{SCHEDULE}</scheduler>{steps}</flow>')
    return files("run app.xml --once", {"app.xml": app, **inputs})


def mule3(steps: str, **inputs: str) -> Prepare:
    app = mule(f'<flow name="main"><poll frequency="60000"><set-payload value="a"/></poll>{steps}</flow>')
    return files("run app.xml --once", {"app.xml": app, **inputs})


def mel(script: str) -> Prepare:
    return mule3(f"<expression-component><![CDATA[{script}]]></expression-component>")


def groovy(script: str) -> Prepare:
    code = f'<scripting:script engine="Groovy"><![CDATA[{script}]]></scripting:script>'
    return mule3(f"<scripting:component>{code}</scripting:component>")


def archive(name: str, entries: Callable[[int], dict[str, str]], then: Prepare) -> Prepare:
    def prepare(n: int) -> list[str]:
        with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for path, template in entries(n).items():
                with packed.open(path, "w") as entry:
                    entry.writelines(expand(template, n))
        return then(n)

    return prepare


def package(entries: Callable[[int], dict[str, str]]) -> Prepare:
    app = {"mule-artifact.json": "{}", "src/main/mule/app.xml": mule('<flow name="a"><logger/></flow>')}
    return archive("app.zip", lambda n: app | entries(n), files("check app.zip", {}))


def unzip(entries: Callable[[int], dict[str, str]]) -> Prepare:
    extract = "<compression:extract><compression:extractor><compression:zip-extractor/></compression:extractor>"
    return archive("input", entries, flow(f"{READ}{extract}</compression:extract>"))


def gunzip(mebibytes: int) -> list[str]:
    Path("input").write_bytes(gzip.compress(bytes(MIB)) * mebibytes)
    how = "<compression:decompressor><compression:gzip-decompressor/></compression:decompressor>"
    return flow(f"{READ}<compression:decompress>{how}</compression:decompress>")(0)


def table(columns: str, rows: str = "1") -> Prepare:
    def prepare(n: int) -> list[str]:
        view = f"with recursive s(id) as (select 1 union all select id + 1 from s where id < {rows}) select {columns}"
        with contextlib.closing(sqlite3.connect("shop.db")) as database:
            database.execute(f"create view orders as {view} from s".replace("§", str(n)))
        return "poll sqlite:shop.db --table orders --watermark id --once --out /dev/null".split()

    return prepare


class Web(socketserver.StreamRequestHandler):
    """Answers every request with the file `response`."""

    def handle(self) -> None:
        while self.rfile.readline().strip():
            pass
        with open("response", "rb") as response, contextlib.suppress(ConnectionError):
            shutil.copyfileobj(response, self.wfile)


class Mailbox(socketserver.StreamRequestHandler):
    """A POP3 server whose one mail is the file `mail`. It gives the size that the file `size` has, if any."""

    def handle(self) -> None:
        size = Path("size").read_text() if Path("size").exists() else Path("mail").stat().st_size
        lists = {"CAPA": "USER\r\nUIDL\r\n", "UIDL": "1 a\r\n", "LIST": f"1 {size}\r\n", "TOP": "Subject: a\r\n\r\n"}
        with contextlib.suppress(ConnectionError):
            self.wfile.write(b"+OK\r\n")
            for line in self.rfile:
                command = line.decode().split()[0]
                self.wfile.write(f"+OK 1 {size}\r\n{lists.get(command, '')}".encode())
                if command == "RETR":
                    with open("mail", "rb") as mail:
                        shutil.copyfileobj(mail, self.wfile)
                if command in [*lists, "RETR"]:
                    self.wfile.write(b".\r\n")


def serve(handler: type[socketserver.BaseRequestHandler]) -> int:
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_address[1]


def request(response: str) -> Prepare:
    return flow(f'<http:request url="http://127.0.0.1:{serve(Web)}/"/>', response=response)


def api(body: str) -> Prepare:
    arguments = f"poll http://127.0.0.1:{serve(Web)}/ --id id --once --out /dev/null"
    return files(arguments, {"response": f"{OK}Content-Type: application/json\r\n\r\n{body}"})


def listener(content: str, **inputs: str) -> Prepare:
    """An app that calls itself."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    connection = f'<http:listener-connection host="127.0.0.1" port="{port}"/>'
    server = f"""<http:listener-config name="web">{connection}</http:listener-config>
        <flow name="serve"><http:listener config-ref="web" path="/"/><set-payload value="a"/></flow>"""
    call = f'<http:request method="POST" url="http://127.0.0.1:{port}/">{content}</http:request>'
    return flow(READ * bool(inputs) + call, server, **inputs)


def mail(content: str, **inputs: str) -> Prepare:
    connection = f'<email:pop3-connection host="127.0.0.1" port="{serve(Mailbox)}" user="a" password="b"/>'
    source = f'<email:listener-pop3 config-ref="mail">{SCHEDULE}</email:listener-pop3>'
    app = f"""<email:pop3-config name="mail">{connection}</email:pop3-config>
        <flow name="main">{source}<logger message="#[sizeOf(payload.attachments)]"/></flow>"""
    return files("run app.xml --once", {"app.xml": mule(app), "mail": content, **inputs})


def nested_mail(depth: int) -> list[str]:
    heads = [f"Content-Type: multipart/mixed; boundary=b{level}x\r\n\r\n--b{level}x\r\n" for level in range(depth)]
    return mail("".join(heads) + "\r\na\r\n" + "".join(f"--b{level}x--\r\n" for level in reversed(range(depth))))(0)


def nested_multipart(depth: int) -> list[str]:
    body = "Content-Type: text/plain\r\n\r\na"
    for level in range(depth):
        part = f'Content-Disposition: form-data; name="a"\r\n{body}'
        body = f"Content-Type: multipart/mixed; boundary=b{level}x\r\n\r\n--b{level}x\r\n{part}\r\n--b{level}x--\r\n"
    return document("txt", body.split("\r\n\r\n", 1)[1], f"multipart/form-data; boundary=b{depth - 1}x")(0)


def workbook(rows: str) -> Prepare:
    relation = '<Relationships><Relationship Id="a" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    entries = {
        "_rels/.rels": relation.format(f"{kinds}/officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": relation.format(f"{kinds}/worksheet", "sheet.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{kinds}"><sheets><sheet name="a" r:id="a"/></sheets></workbook>',
        "xl/sheet.xml": f"<worksheet><sheetData>{rows}</sheetData></worksheet>",
    }
    return archive("a.xlsx", lambda _: entries, files("eval -e sizeOf(payload.a) -i payload=a.xlsx", {}))


def chain(link: str, then: Callable[[str], Prepare]) -> Prepare:
    """Repeats a link, in which {0} is its number and {1} that of the next."""
    return lambda n: then("".join(link.format(index, index + 1) for index in range(n)))(n)


def with_properties(name: str, content: str) -> Prepare:
    app = mule(f'<configuration-properties file="{name}"/><flow name="a"><logger message="${{p0}}"/></flow>')
    return files("check app.xml", {"app.xml": app, name: content})


def check(body: str) -> Prepare:
    return files("check app.xml", {"app.xml": mule(body)})


OK = "HTTP/1.1 200 OK\r\nConnection: close\r\n"
READ = '<file:read path="input"/>'
REPEAT = "import * from dw::core::Strings "
MEMORY = "--max-memory"
PARTS = "Content-Type: multipart/mixed; boundary=b\r\n\r\n«--b\r\n\r\na\r\n»--b--\r\n"
DTD = "application/xml; supportDtd=true; maxEntityCount=1000000000"
QUEUE = '<vm:config name="vm"><vm:queues><vm:queue queueName="a"/></vm:queues></vm:config>'
MILLIONS = 20_000_000

# fmt: off
TRIALS = [
    Trial("app: file", 8 * MIB - KIB, 8 * MIB, "8 MiB", check('<!--«a»--><flow name="a"><logger/></flow>')),
    Trial("app: flows in a file", 150_000, None, "", check('«<flow name="f¤"><logger/></flow>»')),
    Trial("app: nested elements", 97, 98, "100", check('<flow name="a">«<try>»<logger/>«</try>»</flow>')),
    Trial("app: nested YAML", None, 201, "deep", files("check app.yaml", {"app.yaml": "a: «[»«]»"})),
    Trial("app: YAML aliases", None, 40, "MiB", chain("a{1}: &a{1} [*a{0}, *a{0}]\n",
          lambda links: files("check app.yaml", {"app.yaml": f"a0: &a0 a\n{links}"}))),
    Trial("app: nested placeholders", 48, 51, "50", chain("p{0}=${{p{1}}}\n",
          lambda links: with_properties("a.properties", links + "p§=a"))),
    Trial("app: expanded placeholders", 20, 40, "MiB", chain("p{0}=${{p{1}}}${{p{1}}}\n",
          lambda links: with_properties("a.properties", links + "p§=a"))),
    Trial("app: nested property keys", 48, 51, "50", with_properties("a.yaml", "p0: a\nb: «{a: »a«}»")),
    Trial("app: archive size", 511 * MIB, 512 * MIB, "512 MiB", package(lambda _: {"a": "«a»"})),
    Trial("app: archive entries", 49_998, 49_999, "50000", package(lambda n: {f"a/{i}": "" for i in range(n)})),
    Trial("app: archive depth", 49, 51, "50", package(lambda n: {"a/" * n + "a": ""})),
    Trial("flow: calls", 48, 51, "50", chain('<flow name="f{0}"><flow-ref name="f{1}"/></flow>',
          lambda links: flow('<flow-ref name="f0"/>', links + '<flow name="f§"><logger/></flow>'))),
    Trial("flow: queued message", 64 * MIB - KIB, 64 * MIB + 1, "64 MiB",
          flow(READ + '<vm:publish config-ref="vm" queueName="a"/>', QUEUE, input="«a»")),
    Trial("flow: stored value", 256 * MIB, 256 * MIB + 1, "limit", flow(READ + '<os:store key="a"/>', input="«a»")),
    Trial("flow: rounds of a loop", 3_000_000, None, "",
          flow('<foreach collection="#[1 to §]"><set-payload value="a"/></foreach>')),
    Trial("flow: parallel rounds", 300_000, 10**12, "at most",
          flow('<parallel-foreach collection="#[1 to §]"><set-payload value="a"/></parallel-foreach>')),
    Trial("flow: a variable that grows", None, 10_000, MEMORY, flow(f"""<foreach collection="#[1 to §]">
          <set-variable variableName="a" value="#[{REPEAT}--- (vars.a default []) + repeat('ab', 500000)]"/>
          </foreach>""")),
    Trial("flow: logged file", 255 * MIB, 3 * GIB, "MiB", flow(READ + '<logger message="#[payload]"/>', input="«a»")),
    Trial("flow: file as text", 255 * MIB, 3 * GIB, "MiB",
          flow(READ + '<set-payload value="#[sizeOf(payload as String)]"/>', input="«a»")),
    Trial("zip: gzip", 4096, 4097, "maxSize", gunzip),
    Trial("zip: size", GIB, GIB + 1, "maxSize", unzip(lambda _: {"a": "«a»"})),
    Trial("zip: entries", 100_000, 100_001, "maxEntries", unzip(lambda n: {str(i): "" for i in range(n)})),

    Trial("json: nesting", 512, 513, "512", document("json", "«[»«]»")),
    Trial("json: string", 256 * MIB - KIB, 257 * MIB, "256 MiB", document("json", '"«a»"')),
    Trial("json: digits", 100_000, 100_001, "digits", document("json", "«7»")),
    Trial("json: exponent", 99_999, 10**30, "exponent", dataweave("payload + 1", "a.json", "1e§")),
    Trial("json: keys of an object", 3_000_000, None, "", document("json", '{«"k¤":0,»"a":0}')),
    Trial("json: members of a record", 3_000_000, 85_000_000, MEMORY, document("json", '{"a":[«[],»0]}')),
    Trial("json: records held", 1_000_000, 100_000_000, MEMORY, document("json", '[«{"a":[0]},»0]')),
    Trial("ndjson: line", 256 * MIB - KIB, 257 * MIB, "256 MiB", document("ndjson", '"«a»"\n')),
    Trial("csv: cell", 256 * MIB - KIB, 257 * MIB, "256 MiB", document("csv", 'a\n"«a»"\n')),
    Trial("csv: columns", 999_999, 250_000_000, "columns", document("csv", "a\n«,»\n")),
    Trial("csv: rows of every width", 3_000, None, "",
          lambda n: dataweave("sizeOf(payload)", "a.csv", "".join("," * i + "\n" for i in range(n)))(0)),
    Trial("csv: records held", 3_000_000, 100_000_000, MEMORY, document("csv", "a,b\n«1,2\n»")),
    Trial("text: size", 256 * MIB - KIB, 257 * MIB, "256 MiB", document("txt", "«a»")),
    Trial("binary: size", 512 * MIB, 3 * GIB, "MiB", document("bin", "«a»", "application/octet-stream")),
    Trial("xml: nesting", 512, 513, "512", document("xml", "«<a>»«</a>»")),
    Trial("xml: text", 255 * MIB, 257 * MIB, "256 MiB", document("xml", "<a>«a»</a>")),
    Trial("xml: name", 100 * MIB, 257 * MIB, "256 MiB", document("xml", "<«a»/>")),
    Trial("xml: attributes", 1000, 1001, "1000", document("xml", '<a« a¤="1"»/>')),
    Trial("xml: entity", 15 * KIB, 17 * KIB, "16 MiB",
          document("xml", f'<!DOCTYPE a [<!ENTITY e "{"a" * KIB}">]><a>«&e;»</a>', DTD)),
    Trial("xml: nested entities", 10, 60, "limit", chain('<!ENTITY e{1} "&e{0};&e{0};">',
          lambda links: document("xml", f'<!DOCTYPE a [<!ENTITY e0 "">{links}]><a>&e§;</a>', DTD))),
    Trial("xml: elements held", 1_000_000, 100_000_000, MEMORY, document("xml", '<a>«<b c=""/>»</a>')),
    Trial("yaml: nesting", 512, 513, "512", document("yaml", "«- »a")),
    Trial("yaml: aliases", 20, 40, "16 MiB", chain("a{1}: &a{1} [*a{0}, *a{0}]\n",
          lambda links: document("yaml", f"a0: &a0 a\n{links}", "application/yaml; maxEntityCount=1000"))),
    Trial("yaml: one line", 1_000_000, 80_000_000, MEMORY, document("yaml", "[[«[],»0]]")),
    Trial("form: fields", 3_000_000, 120_000_000, MEMORY, document("txt", "«a&»", "application/x-www-form-urlencoded")),
    Trial("properties: lines", 3_000_000, 120_000_000, MEMORY, document("properties", "«a\n»")),
    Trial("multipart: nesting", 1000, None, "", nested_multipart),
    Trial("multipart: parts", 100_000, 20_000_000, MEMORY,
          document("txt", "«--b\r\n\r\na\r\n»--b--\r\n", "multipart/form-data; boundary=b")),
    Trial("excel: inflation", 20_000, 30_000_000, "zipBombCheck", workbook("«<row><c><v>1</v></c></row>»")),
    Trial("excel: cells", 10, 10_000, "zipBombCheck", workbook('«<row><c><v>1</v></c><c r="XFD1"><v>1</v></c></row>»')),

    Trial("dataweave: script", 16 * MIB - KIB, 16 * MIB, "16 MiB", dataweave("[« »1][0]")),
    Trial("dataweave: nesting", 198, 201, "200", dataweave("«(»1«)»")),
    Trial("dataweave: chain", 999, 1001, "1000", dataweave("1« + 1»")),
    Trial("dataweave: calls", 990, 1001, "1000", dataweave("fun f(n) = if (n == 0) 0 else 1 + f(n - 1) --- f(§)")),
    Trial("dataweave: tail calls", 9_999_999, 10_000_001, "10000000",
          dataweave("fun f(n) = if (n == 0) 0 else f(n - 1) --- f(§)")),
    Trial("dataweave: nested value", 998, 1001, "1000", dataweave("sizeOf((1 to §) reduce (n, v = 0) -> [v])")),
    Trial("dataweave: range", MILLIONS, MILLIONS + 1, "20000000", dataweave("sizeOf((1 to §) as Array)")),
    Trial("dataweave: repeat", 512 * MIB, 512 * MIB + 1, "512 MiB", dataweave(REPEAT + "--- isEmpty(repeat('a', §))")),
    Trial("dataweave: padding", 100 * MIB, 10**11, "512 MiB", dataweave(REPEAT + "--- isEmpty(leftPad('a', §))")),
    Trial("dataweave: split", MILLIONS, 500 * MIB, "20000000",
          dataweave(REPEAT + "--- sizeOf(repeat('a', §) splitBy '')")),
    Trial("dataweave: split by a pattern", 3_000_000, 200 * MIB, "20000000",
          dataweave(REPEAT + "--- sizeOf(repeat('a,', §) splitBy /,/)")),
    Trial("dataweave: scan", 3_000_000, 500 * MIB, "20000000",
          dataweave(REPEAT + "--- sizeOf(repeat('a', §) scan /a/)")),
    Trial("dataweave: find", 3_000_000, 500 * MIB, "20000000",
          dataweave(REPEAT + "--- sizeOf(repeat('a', §) find 'a')")),
    Trial("dataweave: lines", 3_000_000, 500 * MIB, "20000000",
          dataweave(REPEAT + "--- sizeOf(lines(repeat('\\n', §)))")),
    Trial("dataweave: power", 99_999, 10**9, "digits", dataweave("(10 pow §) > 0")),
    Trial("dataweave: written document", 1000, 10**6, "512 MiB",
          dataweave(REPEAT + "var a = repeat('a', 500000) --- isEmpty(write((1 to §) map a, 'application/json'))")),
    Trial("dataweave: many strings", 500, 10**6, MEMORY,
          dataweave(REPEAT + "--- sizeOf((1 to §) map repeat('ab', 500000) orderBy 0)")),
    Trial("dataweave: many arrays", 10, 1000, MEMORY,
          dataweave("sizeOf((1 to §) map ((1 to 2e6) as Array) orderBy 0)")),
    Trial("dataweave: shared halves", 20, 60, "at most",
          dataweave("sizeOf(((1 to §) reduce (n, v = 0) -> {a: v, b: v})..)")),
    Trial("regex: nesting", 49, 51, "50", dataweave("'a' matches /«(»a«)»/")),
    Trial("regex: backtracking", 10, 60, "5000000", dataweave("'«a»!' matches /(a+)+\\1b/")),
    Trial("regex: repetition", 10, 1000, "too large", dataweave("'a' matches /((a{§}){§}){§}/")),
    Trial("regex: long text", 200 * MIB, None, "", dataweave(REPEAT + "--- repeat('a', §) matches /(a|b)*/")),
    Trial("pattern: number", 1000, 10**8, "digits", dataweave("sizeOf(1e§ as String {format: '#,##0.00'})")),
    Trial("pattern: date", 30, 40, "32", dataweave("now() as String {format: '«[»y«]»'}")),

    Trial("mel: script", MIB - KIB, MIB, "1 MiB", mel("1« »+ 1")),
    Trial("mel: nesting", 60, 201, "200", mel("«(»1«)»")),
    Trial("mel: chain", 999, 1001, "1000", mel("1« + 1»")),
    Trial("mel: calls", 990, 1001, "1000", mel("def f(n) { n == 0 ? 0 : 1 + f(n - 1) }; f(§)")),
    Trial("mel: steps", 3, 100, "100000000", mel("for (a : §) { for (b : 10000000) {} }")),
    Trial("mel: many strings", 500, 10**6, MEMORY,
          mel("s = 'a'; for (n : 20) { s += s }; l = []; for (n : §) { l.add(s + n) }; 0")),
    Trial("groovy: repeat", 512 * MIB, 512 * MIB + 1, "512 MiB", groovy("('a' * §).isEmpty()")),
    Trial("groovy: range", MILLIONS, MILLIONS + 1, "20000000", groovy("(1..§).size()")),
    Trial("groovy: nested value", 490, 2000, "500", groovy("def l = []; §.times { l = [l] }; 0")),
    Trial("groovy: power", 99_999, 10**9, "digits", groovy("10 ** § > 0")),
    Trial("groovy: format width", 999_999, 999_999_999, "not supported", groovy("String.format('%§d', 1).size()")),
    Trial("groovy: scale", 1000, 2 * 10**9, "digits", groovy("1.5.setScale(§).signum()")),
    Trial("groovy: split", 3_000_000, 200 * MIB, "20000000", groovy("('a,' * §).split(',').size()")),
    Trial("groovy: many strings", 500, 10**6, MEMORY, groovy("(1..§).collect { 'ab' * 500000 }.size()")),
    Trial("groovy: many lists", 10, 1000, MEMORY, groovy("(1..§).collect { it..2000000 }.size()")),
    Trial("groovy: many maps", 300_000, MILLIONS, MEMORY,
          groovy("def l = []; §.times { l << [a: [it], b: [it], c: [it]] }; 0")),
    Trial("groovy: shared halves", 20, 60, "512 MiB",
          groovy("def l = ['a' * 99]; §.times { l = [l, l] }; \"$l\".size()")),
    Trial("groovy: XML nesting", 499, 501, "500", groovy("new XmlSlurper().parseText('<a>' * § + '</a>' * §).size()")),
    Trial("groovy: XML elements", 3_000_000, 120_000_000, "20000000",
          groovy("new XmlSlurper().parseText('<a>' + '<b/>' * § + '</a>').size()")),

    Trial("http: response header", 300 * KIB, 100 * MIB, "head", request(OK + "A: «a»\r\n\r\n")),
    Trial("http: response headers", 499, 501, "head", request(OK + "«A¤: a\r\n»\r\n")),
    Trial("http: response body", GIB, None, "", request(OK + "\r\n«a»")),
    Trial("http: announced body", None, 8 * GIB + 1, "limit", request(OK + "Content-Length: §\r\n\r\n")),
    Trial("http: page", 128 * MIB - KIB, 128 * MIB, "limit", api('[{"id": 1, "a": "«a»"}]')),
    Trial("http: items of a page", 1_000_000, None, "", api('[«{"id": ¤},»{"id": -1}]')),
    Trial("http: id", 100 * MIB, None, "", api('[{"id": "«a»"}]')),
    Trial("http: request header", 31 * KIB, 33 * KIB, "431", listener("<http:headers>#[{a: '«a»'}]</http:headers>")),
    Trial("http: request body", 256 * MIB, 256 * MIB + 1, "413", listener("", input="«a»")),
    Trial("mail: size", 64 * MIB - KIB, 64 * MIB, "maxSize", mail("Subject: a\r\n\r\n«a»\r\n")),
    Trial("mail: understated size", None, 600 * MIB, "512 MiB", mail("Subject: a\r\n\r\n«a»\r\n", size="9")),
    Trial("mail: header", MIB - KIB, 60 * MIB, "headers", mail("Subject: «a»\r\n\r\na\r\n")),
    Trial("mail: headers", 170_000, 10_000_000, "headers", mail("«A: a\r\n»\r\na\r\n")),
    Trial("mail: recipients", 200_000, 10_000_000, "headers", mail("To: «a@b, »a@b\r\n\r\na\r\n")),
    Trial("mail: parts", 999, 6_000_000, "1000", mail(PARTS)),
    Trial("mail: nesting", 31, 10_000, "32", nested_mail),
    Trial("table: cell", 300 * MIB, None, "", table("id, zeroblob(§) a")),
    Trial("table: row", None, 600 * MIB, "too big", table("id, zeroblob(§) a, zeroblob(§) b")),
    Trial("table: wide rows", 500, None, "", table("id, zeroblob(1000000) a", "§")),
    Trial("table: ties with no key", 300_000, None, "", table("1 id, id n", "§")),
    Trial("table: wide ties with no key", 200, 1200, "too big", table("1 id, id n, zeroblob(1000000) a", "§")),
]
# fmt: on


def attempt(binary: str, trial: Trial, n: int, is_past: bool) -> bool:
    """Prints how it went, and says whether that is as it should be."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), open("log", "w+b") as log:
        arguments = ["prlimit", f"--data={DATA_CAP}", f"--cpu={CPU_SECONDS}", "--core=0", binary, *trial.prepare(n)]
        environment = {"HOME": folder}
        if trial.refusal == MEMORY:
            environment["PLIMSOLL_MAX_MEMORY"] = f"{MAX_MEMORY // MIB}M"
        child = subprocess.Popen(arguments, stdout=log, stderr=log, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        seconds = usage.ru_utime + usage.ru_stime
        log.seek(0)
        said = log.read(MIB).decode(errors="replace")
    is_right = child.returncode in (1, 2) and trial.refusal in said if is_past else child.returncode == 0
    is_right = is_right and "panicked" not in said and (trial.refusal != MEMORY or usage.ru_maxrss * KIB < MAX_RESIDENT)
    verdict = ("refused" if is_past else "works") if is_right else f"WRONG, exit status {child.returncode}"
    print(f"{trial.name:32} {n:14} {seconds:6.1f} s {usage.ru_maxrss // KIB:6} MiB  {verdict}", flush=True)
    if not is_right:
        print(*(f"    {line:.300}" for line in said.splitlines()[-3:]), sep="\n")
    return is_right


def main() -> int:
    binary, words = os.path.abspath(sys.argv[1]), sys.argv[2:] or [""]
    trials = [trial for trial in TRIALS if any(word in trial.name for word in words)]
    sizes = [(trial, n, n == trial.past) for trial in trials for n in (trial.within, trial.past) if n is not None]
    wrong = sum(not attempt(binary, *size) for size in sizes)
    print(f"{wrong} of {len(sizes)} runs went wrong")
    return min(wrong, 1)


if __name__ == "__main__":
    sys.exit(main())
