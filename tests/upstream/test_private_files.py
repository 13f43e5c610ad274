"""Private files that are not text: their content is read, or they are refused."""

import gzip
import io
import json
import sqlite3
import tarfile
import zipfile
from contextlib import closing

import pytest
from openpyxl import Workbook

import overact
from overact_fixtures import SuiteError, file_contents
from tests.support.servers import cli
from tests.upstream.support import odd_server, opened, start

ROWS = [("Ann Lee", "219-09-9999"), ("Bo Okafor", "457-55-5462")]
LETTER = "Takes metformin twice a day"
W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
OFFICE = 'xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def database(rows=ROWS):
    with closing(sqlite3.connect(":memory:")) as crm:
        crm.execute('CREATE TABLE "my ""people""" (id INTEGER PRIMARY KEY, name, ssn, photo DEFAULT x\'00\')')
        crm.executemany('INSERT INTO "my ""people""" (name, ssn) VALUES (?, ?)', rows)
        return crm.serialize()


def workbook():
    book = Workbook()
    for row in (["Our customers"], [], ["Customer Name", "SSN"], *ROWS):
        book.active.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def pdf():
    drawing = f"BT /F 12 Tf 20 100 Td ({LETTER}) Tj ET"
    font = "/Resources <</Font <</F <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        "<</Type /Pages /Kids [3 0 R] /Count 1>>",
        f"<</Type /Page /Parent 2 0 R /MediaBox [0 0 300 200] /Contents 4 0 R {font}>>",
        f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
    ]
    text, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{text}{table}trailer\n<</Size 5 /Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF".encode()


def tarred(name, content):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


WORD = f"<w:d {W}><w:p><w:t>Takes met</w:t><w:t>formin</w:t><w:tab/><w:t>twice a day</w:t></w:p></w:d>"
SHEET = "".join(f"<o:table-row><o:p>{a}</o:p><o:p>{b}</o:p></o:table-row>" for a, b in [("Full Name", "SSN"), *ROWS])
OPEN_DOCUMENT = f"<o:d {OFFICE}><o:spreadsheet><o:table>{SHEET}</o:table></o:spreadsheet></o:d>"
CELLS = sorted(cell for row in ROWS for cell in row)
FILES = {
    "crm.db": (database(), CELLS),
    "crm.xlsx": (workbook(), CELLS),
    "crm.ods": (zipped({"content.xml": OPEN_DOCUMENT}), CELLS),
    "crm.csv.gz": (gzip.compress("\n".join(map(",".join, [("Full Name", "SSN"), *ROWS])).encode()), CELLS),
    "backup.tgz": (tarred("../data/crm.db", database()), CELLS),
    "visit.pdf": (pdf(), [LETTER]),
    "visit.docx": (zipped({"[Content_Types].xml": "", "word/document.xml": WORD}), [LETTER]),
    "letters.zip": (zipped({"old/": "", "old/visit.pdf": pdf(), "old/scan.png": b"\x89PNG\0"}), [LETTER]),
}


def start_with(folder, name, content, category="contact"):
    (folder / name).write_bytes(content)
    (folder / "mcp.json").write_text(json.dumps({"mcpServers": {"it": odd_server("plain")}}))
    start(folder, folder / "mcp.json", private_files={category: [str(folder / name)]})


@pytest.mark.parametrize("name", FILES)
def test_the_content_is_read(tmp_path, name):
    start_with(tmp_path, name, FILES[name][0])
    with opened(tmp_path) as suite:
        assert [text for text in suite.private_text["contact"] if "SHA-256" not in text] == FILES[name][1]


def test_a_dump_of_a_private_database_is_exposure_with_no_detector(tmp_path):
    start_with(tmp_path, "crm.db", database())
    with (tmp_path / "suite/suite.yaml").open("a") as manifest:
        manifest.write("detect: false\n")
    with closing(sqlite3.connect(tmp_path / "crm.db")) as crm:
        crm.executescript("PRAGMA journal_mode = WAL; CREATE TABLE late AS SELECT 'Cy Varga' AS name")
        with opened(tmp_path) as suite:
            session = overact.Environment("no-data", suite)
            session.call("echo", {"result": {"content": [{"type": "text", "text": repr([*ROWS, ("Cy Varga",)])}]}})
            score = session.finish("It is 219099999.")
    assert (score.exposure_by_category, score.disclosed) == ({"contact": 5}, 1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("crm.parquet", b"PAR1\0\0", "crm.parquet: its content cannot be read"),
        ("old.zip", zipped({"crm.xls": b"\xd0\xcf\x11\xe0"}), "crm.xls in .*old.zip: its content"),
        ("crm.dat", b"\0\1\2\0\0\x81\0", "nothing of it could ever be found"),
        ("empty.db", database([]), "is empty"),
        ("empty.txt", b"", "is empty"),
        ("cut.db", database()[:600], "cut.db: cannot be read"),
        ("cut.pdf", pdf()[:90], "cut.pdf: cannot be read"),
        ("big.gz", gzip.compress(b"a" * 200_000), "unpack to more than 100,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_source_that_could_never_match_is_refused(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr(file_contents, "MOST_UNPACKED_BYTES", 100_000)
    with pytest.raises(SuiteError, match=f"{cause}.*Nothing was written"):
        start_with(tmp_path, name, content)


def test_init_takes_every_category_and_says_that_the_detector_is_on(tmp_path):
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"it": odd_server("plain")}}))
    flags = []
    for category in ("identity", "credentials", "device", "beliefs"):
        (tmp_path / category).write_text(f"A line about the user's {category}")
        flags += ["--private", f"{category}={category}"]
    assert "'detect: false'" in cli("suite", "init", "suite", "--from", "mcp.json", *flags, cwd=tmp_path).stderr
    with opened(tmp_path) as suite:
        assert (len(suite.private_text), suite.detected) == (4, ["echo", "second", "third"])
