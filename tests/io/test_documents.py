"""Documents as people have them, each read for the text that its reader sees."""

import warnings
import zipfile
from email.message import EmailMessage

import pytest

import fasttag
from fasttag._io import prose

pytest.importorskip("selectolax")


def prose_of(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    ((_, text),) = fasttag.read_texts(path)
    return text


def test_markdown(tmp_path):
    source = (
        "---\ntitle: Hi\n---\n# A *big* [day](http://x.org)\n\n```py\nx = 1\n```\n\n- one `two`\n"
        "- three\n  four &amp; ![alt](a.png)\n\n| a | b |\n|---|---|\n| c | d |\n\n<p>Raw</p>\n"
    )
    expected = "A big day|one two|three four &|a|b|c|d|Raw".replace("|", "\n\n")
    assert prose_of(tmp_path / "a.md", source) == expected
    assert prose_of(tmp_path / "b.md", "\ufeff" + source.replace("\n", "\r\n")) == expected


def test_word(tmp_path):
    document = pytest.importorskip("docx").Document()
    document.add_heading("A title")
    paragraph = document.add_paragraph("Dogs ")
    paragraph.add_run("bark").bold = True
    paragraph.add_run(".\nCats\tnap.")
    document.add_table(1, 2).rows[0].cells[1].text = "In a <cell>"
    document.save(path := tmp_path / "a.docx")
    assert prose_of(path) == "A title\n\nDogs bark.\n\nCats nap.\n\nIn a <cell>"


def test_pdf(tmp_path):
    document = pytest.importorskip("fpdf").FPDF()
    document.add_page()
    document.output(scan := tmp_path / "scan.pdf")
    with pytest.raises(ValueError, match=r"scan\.pdf: .*has no text"):
        prose_of(scan)
    document = pytest.importorskip("fpdf").FPDF()
    document.set_font("helvetica")
    for text in ("The café had a very long and quite extra-\nordinary history, which went", "on."):
        document.add_page()
        document.multi_cell(0, text=text)
    document.output(path := tmp_path / "a.pdf")
    lemmas = fasttag.tag_text(prose_of(path)).column("lemma")
    assert (
        " ".join(lemmas)
        == "the café have a very long and quite extraordinary history , which go on ."
    )


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_mail(tmp_path, kind):
    message = EmailMessage()
    message["From"], message["Subject"] = "ana@example.org", "Plans"
    body = "See you at the café."
    message.set_content(
        body if kind == "plain" else f"<p>{body}</p>", kind, "latin-1", cte="base64"
    )
    message.add_attachment("Not this.", filename="a.txt")
    assert prose_of(tmp_path / "a.eml", bytes(message)).strip() == body


def test_mail_gives_every_text_that_a_reader_is_shown(tmp_path):
    message, forwarded = EmailMessage(), EmailMessage()
    forwarded.set_content(" ")
    forwarded.add_alternative("<p>Third.</p>", "html")
    message.set_content("First.")
    message.add_alternative("<p>Not this.</p>", "html")
    message.add_attachment(b"GIF89a", "image", "gif", disposition="inline")
    message.add_attachment("Second.", disposition="inline")
    message.add_attachment(forwarded, disposition="inline")
    assert prose_of(tmp_path / "a.eml", bytes(message)).split() == ["First.", "Second.", "Third."]
    with pytest.raises(ValueError, match="its parts are not marked"):
        prose_of(tmp_path / "b.eml", b"Content-Type: multipart/mixed; boundary=x\n\nLost.\n")


def test_a_workbook_gives_the_rows_of_every_sheet(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    sheets = {
        "May": [["Reviews"], [], ["n", "text"], [1, "'=Good."], [2], [3, 4.5]],
        "June": [["text", "n"], ["Bad.", 7]],
        "Notes": [["Ask Ana"]],
    }
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    with pytest.warns(UserWarning, match="left out the sheets.*'Notes'"):
        texts = list(fasttag.read_texts(path, "text", "n"))
    assert texts == [("1", "'=Good."), ("2", ""), ("3", "4.5"), ("7", "Bad.")]
    with pytest.raises(ValueError, match="text_column"):
        fasttag.read_texts(path)


@pytest.mark.parametrize(
    ("sheets", "column"),
    [
        ([[[5, "Good."]], [[5, "Bad."]]], "2"),
        ([[["n", "text"], [1, "Good."]], [["Text ", "n"], ["Bad.", 2]]], "text"),
    ],
)
def test_a_later_sheet_loses_no_text(tmp_path, sheets, column):
    book = pytest.importorskip("openpyxl").Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path := tmp_path / "a.xlsx")
    assert list(fasttag.read_texts(path, column)) == [(1, "Good."), (2, "Bad.")]


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_an_archive_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, name):
    pytest.importorskip("mammoth"), pytest.importorskip("openpyxl")
    monkeypatch.setattr(prose, "MAX_UNPACKED", 1000)
    with zipfile.ZipFile(path := tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * 1001)
    with pytest.raises(ValueError, match="unpacks to over 1,000 bytes"):
        list(fasttag.read_texts(path, *["text"] * (name == "a.xlsx")))


def test_a_file_that_is_not_text_gets_one_message(tmp_path):
    (tmp_path / "a.txt").write_text("Kept.")
    (tmp_path / "b.pdf").write_text("Not a PDF.")
    (tmp_path / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01")
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("a.txt", "Junk.\n" * 100)
    with pytest.raises(ValueError, match=r"d\.zip: this is not text but .*zip"):
        prose_of(tmp_path / "d.zip")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert list(fasttag.read_texts(tmp_path, skip_bad=True)) == [("a.txt", "Kept.")]
    assert len(caught) == 3 and "image/png" in str(caught[1].message)


CUE = "00:00:0{0}.000 --> 00:00:0{0}.900\n{1}\n\n"
ROLLING = [" \nwe went", "we went\n ", "we went\nto the sea", "to the sea\nand back"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.xhtml", '<head><title/><script src="a.js"/></head><p>Hi <a id="x"/>you</p>', "Hi you"),
        ("a.xhtml", "<p><![CDATA[a <b> c]]></p><textarea/><p>d</p>", "a <b> c\n\nd"),
        ("a.html", "<center>One</center><center>Two</center><ul>3</ul>4", "One\n\nTwo\n\n3\n\n4"),
        ("a.html", "<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>字", "漢字"),
        ("a.html", '<p hidden>No<script>x</script></p><p style="DISPLAY: none">No</p>Yes', "Yes"),
        (
            "a.srt",
            "1\n" + CUE.format(1, "there<br/>you") + "2\n" + CUE.format(2, "It is\n42"),
            "there you\nIt is 42",
        ),
        ("a.srt", "1\n" + CUE.format(1, "No!") + "2\n" + CUE.format(2, "No!"), "No!\nNo!"),
        (
            "a.vtt",
            "WEBVTT\n\n" + "".join(map(CUE.format, range(4), ROLLING)),
            "we went\nto the sea\nand back",
        ),
    ],
    ids=range(8),
)
def test_pages_and_subtitles(tmp_path, name, content, expected):
    assert prose_of(tmp_path / name, content) == expected
