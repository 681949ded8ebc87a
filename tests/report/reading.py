"""Exported files, read back as another program would read them."""

import csv
import io
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from pypdf import PdfReader
from python_calamine import CalamineWorkbook


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.links, self.pieces = set(), [], []
        self.feed(content.decode())
        self.text = "".join(self.pieces)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.pieces.append(data)


def markdown(content):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(content.decode()).encode())


def pages(content):
    return [page.extract_text() for page in PdfReader(io.BytesIO(content)).pages]


def sheets(content):
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = {name: book.get_sheet_by_name(name).to_python() for name in book.sheet_names}
    return {
        name: [dict(zip(head, row, strict=True)) for row in rows] for name, (head, *rows) in tables.items()
    }


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def text(content, suffix):
    """All that a file says."""
    if suffix == ".pdf":
        attached = PdfReader(io.BytesIO(content)).attachments
        return "\n".join([*pages(content), *(files[0].decode() for files in attached.values())])
    if suffix == ".xlsx":
        rows = [row for sheet in sheets(content).values() for row in sheet]
        return "\n".join(str(part) for row in rows for cell in row.items() for part in cell)
    return markdown(content).text if suffix == ".md" else content.decode()


def squeezed(said):
    """A PDF breaks lines where it likes."""
    return "".join(said.split())
