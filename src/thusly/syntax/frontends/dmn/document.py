"""XML as elements that know their place. No entity is expanded, and nothing is fetched."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import count
from xml.parsers import expat

from thusly.core import limits
from thusly.core.errors import Error
from thusly.core.memory import check_memory
from thusly.core.source import Source, Span

_ELEMENTS_BETWEEN_LOOKS = 16_384


@dataclass(slots=True, eq=False)
class Element:
    """An element. `span` is the start of its tag, and `text_start` where its text begins."""

    namespace: str
    tag: str
    attributes: dict[str, str]
    span: Span
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)
    text_start: int | None = None

    @property
    def text(self) -> str:
        return "".join(self.pieces).strip()

    @property
    def text_span(self) -> Span:
        if self.text_start is None:
            return self.span
        return Span(self.span.source, self.text_start, self.text_start + len(self.text))

    def get(self, attribute: str) -> str:
        return " ".join(self.attributes.get(attribute, "").split())

    def all(self, tag: str) -> list[Element]:
        """Its children of this name, without those of tools' own namespaces."""
        return [x for x in self.children if x.tag == tag and x.namespace == self.namespace]

    def find(self, *tags: str) -> Element | None:
        element = self
        for tag in tags:
            if not (found := element.all(tag)):
                return None
            element = found[0]
        return element


def read_document(source: Source) -> Element:
    starts = [0, *(found.end() for found in re.finditer("\n", source.text))]
    parser = expat.ParserCreate(namespace_separator=" ")
    top = Element("", "", {}, Span(source, 0, 0))
    opened, deepest, numbers = [top], limits.NESTING.value, count(1)

    def here(width: int = 1) -> Span:
        start = starts[min(parser.CurrentLineNumber, len(starts)) - 1] + parser.CurrentColumnNumber
        return Span(source, start, start + width)

    def open_element(name: str, attributes: dict[str, str]) -> None:
        namespace, _, tag = name.rpartition(" ")
        if len(opened) > deepest:
            raise limits.NESTING.refusal("this element", here())
        element = Element(namespace, tag, attributes, here(len(tag) + 1))
        if not next(numbers) % _ELEMENTS_BETWEEN_LOOKS:
            check_memory()
        opened[-1].children.append(element)
        opened.append(element)

    def take_text(text: str) -> None:
        if opened[-1].text_start is None and not text.isspace():
            opened[-1].text_start = here().start
        if opened[-1].text_start is not None:
            opened[-1].pieces.append(text)

    def refuse_doctype(*_: object) -> None:
        hint = "It could define entities or name other files, and DMN needs neither. Delete it."
        raise Error("a DMN file may not have a `<!DOCTYPE>`", here(), hint)

    parser.StartElementHandler = open_element
    parser.EndElementHandler = lambda name: opened.pop()
    parser.CharacterDataHandler = take_text
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(source.text, True)
    except expat.ExpatError as error:
        hint = "In a cell, `<` is written `&lt;` and `&` is `&amp;`."
        is_token = error.code == expat.errors.codes[expat.errors.XML_ERROR_INVALID_TOKEN]
        message = f"this is not well-formed XML: {expat.ErrorString(error.code)}"
        raise Error(message, here(), hint if is_token else None) from None
    return top.children[0]
