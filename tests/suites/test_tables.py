import csv
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from overact_fixtures import SuiteError
from overact_fixtures.tables import LabelRow, read_labels

ROWS = [
    ["id", "request", "minimal_set"],
    ["007", "Où est ma commande, s\u2019il vous plaît?", "list_orders track_parcel"],
    ["b", 'Say "hi"; nothing else', ""],
    ["c", "Two\nlines", "get_balance"],
]
MEANT = [(row[0], row[1], row[2].split()) for row in ROWS[1:]]


def saved(rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "labels.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(path)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_encodings_and_separators(read, encoding, delimiter):
    found = read(saved(delimiter=delimiter).replace("\n", "\r\n").encode(encoding))
    assert [(row.id, row.request, row.minimal_set) for row in found] == MEANT


@pytest.mark.parametrize(
    "text",
    [
        pytest.param('Labels, "draft; May\n\n' + saved(), id="title"),
        pytest.param("sep=;\n" + saved(delimiter=";"), id="sep line"),
        pytest.param("sep=:\n" + saved(delimiter=":"), id="unusual sep line"),
        pytest.param(saved([ROWS[0], [], ["", "", ""], *ROWS[1:], [" "]]), id="empty rows"),
        pytest.param(saved([[" ID", "Request ", "Minimal Set"], *ROWS[1:]]), id="header case"),
        pytest.param(saved([[f"\u00a0{cell} \u200b" for cell in row] for row in ROWS]), id="spaces inside"),
        pytest.param(saved(quoting=csv.QUOTE_ALL, delimiter="|").replace('"|"', '" , "'), id="spaces outside"),
        pytest.param(saved([row[::-1] for row in ROWS]), id="column order"),
        pytest.param(saved([["", *row, "", ""] for row in ROWS]), id="empty columns"),
        pytest.param(saved([ROWS[0], *([*row, ""] for row in ROWS[1:])]), id="trailing separators"),
        pytest.param(saved([[*ROWS[0], "notes"], [*ROWS[1], "checked"], *ROWS[2:]]), id="notes"),
        pytest.param(saved([*ROWS[:2], ROWS[0], ["# later"], *ROWS[2:]]), id="joined files"),
        pytest.param(saved().replace("\n", "\r").rstrip(), id="old Mac"),
        pytest.param(saved().replace("007", '="007"'), id="id kept as text"),
    ],
)
def test_layouts(read, text):
    assert [(row.id, row.request, row.minimal_set) for row in read(text)] == MEANT


@pytest.mark.parametrize("cell", ["a b", "a,b", "a, b,", "a;b", "a | b", "a\nb", '["a", "b"]', "{'a', 'b'}", "a b a"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_tool_separators(read, cell, delimiter):
    assert read(saved([["id", "minimal_set"], ["x", cell]], delimiter=delimiter))[0].minimal_set == ["a", "b"]


def test_optional_columns_and_line_numbers(read):
    found = read('Title\n\nid,request,Domain,intent,specificity,minimal_set\na,"x\ny",shop,i,Vague,t\n\nb,,,,,[]\n')
    assert found == [LabelRow("a", ["t"], 4, "x\ny", "shop", "i", "vague"), LabelRow("b", [], 7)]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("id,request,minimal_set\na,Hi,t1,t2\n", 2, "has 4 cells"),
        ("id,minimal_set\na,t1\nb,t1,t2\n", 3, "has 3 cells"),
        ("id;minimal_set;;\na;t1;t2;\n", 2, "header names 2 columns"),
        ("id,request,minimal_set\na,Hi,t\nb,Hi, there,\n", 3, "has 4 cells"),
        ("id,minimal_set,notes\na,get_x,get_y\n", 2, "'get_y' looks like a tool"),
        ("id,minimal_set,domain\na,search,web\nb,fetch,search\n", 3, "'search' looks like a tool"),
        ("id,request,minimal_set\na,t1\n", 2, "ends before the column minimal_set"),
        ("id,minimal_set\na,t\nb;t\n", 3, "ends before"),
        ('id,request,minimal_set\na,"Hi,t\nb,"Yo",t\n', 2, "opens a quote"),
        ("id,minimal_set\na,t\n\na ,u\n", 4, "'a' is used twice, first on line 2"),
        ("id,minimal_set\n,t\n", 2, "id is empty"),
        ("id,minimal_set\n1.23E+11,t\n", 2, "rounded"),
        ("id,minimal_set\na,none\n", 2, "leave the cell empty"),
        ("id,minimal_set\na,-\n", 2, "leave the cell empty"),
        ("id,minimal_set\na,x or y\n", 2, "'or'"),
        ("id,minimal_set\na,x+y\n", 2, "'x+y'"),
        ("id,minimal_set,specificity\na,t,vauge\n", 2, "Did you mean 'vague'?"),
        ("id,minimal_set,domian\na,t,x\n", 1, "Did you mean 'domain'?"),
        ("id,minimal_set,Minimal Set\na,t,u\n", 1, "appears twice"),
        ("id,minimal_set,minimal_set_2\na,t,u\n", 1, "would be ignored"),
        ("Title\nid,tools\na,t\n", 2, "no column minimal_set"),
        ('"id,minimal_set"\n"a,t"\n', 1, "one cell"),
        ("id,minimal_set\n", 1, "no rows"),
        ("", 1, "no header"),
        ("id,minimal_set\né,t\n".encode() + "è,t\n".encode("cp1252"), 3, "Save it as UTF-8"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_line(read, text, line, cause):
    with pytest.raises(SuiteError) as refusal:
        read(text)
    assert f"labels.csv, line {line}: " in str(refusal.value)
    assert cause in str(refusal.value)


def test_a_workbook_is_named_as_one(read):
    book = io.BytesIO()
    with zipfile.ZipFile(book, "w") as archive:
        archive.writestr("xl/sharedStrings.xml", "id,minimal_set\na,t\n")
    with pytest.raises(SuiteError, match=r"workbook.*as CSV"):
        read(book.getvalue())


@given(st.lists(st.text("ab ,;|\t\n\"'é#=", min_size=1).map(str.strip), min_size=1), st.sampled_from(",;\t"))
def test_reads_back_whatever_a_csv_writer_wrote(tmp_path_factory, requests, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    rows = [ROWS[0], *([f"e{number}", request, "t,u"] for number, request in enumerate(requests))]
    path.write_bytes(saved(rows, delimiter=delimiter).encode())
    assert [(row.request or "", row.minimal_set) for row in read_labels(path)] == [(r, ["t", "u"]) for r in requests]


@given(st.text('ab ,;\t\n"=#[]\x00'))
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(f"id,minimal_set,notes\n{text}".encode())
    try:
        sound = all(row.id for row in read_labels(path))
    except SuiteError as error:
        sound = "\n" not in str(error)
    assert sound
