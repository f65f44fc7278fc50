"""Reads the manual: Markdown through cmark-gfm, and the man pages as mdoc."""
import functools
import re
import shutil
from dataclasses import dataclass
from xml.etree import ElementTree

from support import ROOT, execute, require


def pages_like(*patterns):
    return sorted(str(path.relative_to(ROOT)) for each in patterns for path in ROOT.glob(each))


MARKDOWN = pages_like("*.md", "docs/*.md")
MAN_PAGES = pages_like("man/*.[0-9]")


def text_of(page):
    return (ROOT / page).read_text()


@functools.cache
def tree_of(page):
    require(shutil.which("cmark-gfm"), "cmark-gfm")
    xml = execute("cmark-gfm", "-t", "xml", "-e", "table", "--sourcepos", ROOT / page).stdout
    return ElementTree.fromstring(re.sub(r' xmlns="[^"]*"', "", xml, count=1))


def code_spans(page):
    return [code.text for code in tree_of(page).iter("code")]


def links(page):
    return [node.get("destination") for node in tree_of(page).iter()
            if node.tag in ("link", "image")]


def anchors(page):
    """Those that GitHub gives the headings."""
    titles = ("".join(part.text or "" for part in heading.iter() if part.tag in ("text", "code"))
              for heading in tree_of(page).iter("heading"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@dataclass
class Block:
    """A displayed block. A comment on the line before it may say "file: NAME", if it is the text of
    that file, or "not run: REASON"."""
    place: str
    language: str
    text: str
    line_before: str

    def mark(self, name):
        found = re.fullmatch(rf'(?:<!--|\.\\") {name}: (.*?\S)(?: -->)?', self.line_before.strip())
        return found and found[1]


def blocks(page):
    lines = ["", *text_of(page).splitlines()]
    if not page.endswith(".md"):
        return list(displays(page, lines))
    starts = [(int(block.get("sourcepos").split(":")[0]), block)
              for block in tree_of(page).iter("code_block")]
    return [Block(f"{page}:{number}", block.get("info", ""), block.text, lines[number - 1])
            for number, block in starts]


def displays(page, lines):
    """Those of a man page, which are commands unless they are marked."""
    for number, line in enumerate(lines):
        if line.startswith(".Bd "):
            text = "\n".join(lines[number + 1:lines.index(".Ed", number)])
        elif line.startswith(".Dl "):
            text = line.removeprefix(".Dl ")
        else:
            continue
        plain = re.sub(r"\\([e&-])", lambda escape: {"e": "\\", "&": "", "-": "-"}[escape[1]], text)
        yield Block(f"{page}:{number}", "sh", plain + "\n", lines[number - 1])
