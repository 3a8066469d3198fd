from datetime import date
from decimal import Decimal
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pytest

import thusly

TYPE = "{http://www.w3.org/2001/XMLSchema-instance}type"
V11 = "http://www.omg.org/spec/DMN/20151101/dmn.xsd"


def value_of(node):
    if (items := node.find("{*}list")) is not None:
        return [value_of(item) for item in items]
    if components := node.findall("{*}component"):
        return {each.get("name"): value_of(each) for each in components}
    value = node.find("{*}value")
    readers = {"xsd:decimal": Decimal, "xsd:boolean": "true".__eq__, "xsd:string": str}
    return readers[value.get(TYPE)](value.text)


def test_the_cases_of_the_compatibility_kit_pass(suites):
    count = 0
    for path in sorted((suites / "dmn").glob("*-test-*.xml")):
        cases = ElementTree.parse(path)
        program = thusly.load(path.with_name(cases.findtext("{*}modelName")), warn=False)
        for case in cases.findall("{*}testCase"):
            inputs = {each.get("name"): value_of(each) for each in case.findall("{*}inputNode")}
            for result in case.findall("{*}resultNode"):
                name, expected = result.get("name"), value_of(result.find("{*}expected"))
                expected = expected if type(expected) in (dict, list) else {name: expected}
                assert program.decide(name, inputs) == expected, (path.name, case.get("id"))
            count += 1
    assert count >= 33


def decision(name, inputs, rows, outputs="<output/>", policy="", more=""):
    def entries(tag, texts):
        return "".join(f"<{tag}><text>{escape(text)}</text></{tag}>" for text in texts)

    clauses = "".join(f"<input>{entries('inputExpression', [text])}</input>" for text in inputs)
    rules = "".join(
        f"\n<rule>{entries('inputEntry', row[: len(inputs)])}"
        f"{entries('outputEntry', row[len(inputs) :])}</rule>"
        for row in rows
    )
    table = f"<decisionTable {policy}>{clauses}{outputs}{rules}</decisionTable>"
    return f'<decision name="{name}" id="_{name}">{more}{table}</decision>'


def model(*parts):
    return thusly.parse(f'<definitions xmlns="{V11}">{"".join(parts)}</definitions>', name="m.dmn")


APPLICANT = """<itemDefinition name="tAge"><typeRef>feel:number</typeRef>
  <allowedValues><text>[0..120]</text></allowedValues></itemDefinition>
<itemDefinition name="tApplicant">
  <itemComponent name="Age"><typeRef>tns:tAge</typeRef></itemComponent>
  <itemComponent name="Member since"><typeRef>date</typeRef></itemComponent></itemDefinition>
<inputData name="The Applicant"><variable name="The Applicant" typeRef="tApplicant"/></inputData>"""
RISK = decision(
    "Risk",
    ["The Applicant.Age", "The Applicant.Age", "The Applicant.Member since"],
    [
        [">= 18", "< 65", '< date("2020-01-01")', '"Low"', "true"],
        ["not([18..65))", "", "-", '"High"', "false"],
    ],
    '<output name="Level"><defaultOutputEntry><text>"Medium"</text></defaultOutputEntry></output>'
    '<output name="Safe"/>',
)
RATE = decision(
    "Rate", ["Risk.Level", "Risk.Safe"], [['not("High")', "true", ".5"], ["-", "null, false", "-1"]]
)


@pytest.mark.parametrize(
    ("age", "since", "risk", "rate"),
    [
        (30, date(2019, 1, 1), {"Level": "Low", "Safe": True}, Decimal("0.5")),
        (65, "2019-01-01", {"Level": "High", "Safe": False}, -1),
        (30, date(2020, 1, 1), {"Level": "Medium", "Safe": None}, -1),
        (None, None, {"Level": "Medium", "Safe": None}, -1),
    ],
)
def test_decisions_read_components_and_feed_each_other(age, since, risk, rate):
    program = model(APPLICANT, RATE, RISK)
    inputs = {"The Applicant": {"Age": age, "Member since": since}}
    assert program.decide("Risk", inputs) == risk
    made = program.decision("Rate", inputs)
    assert made.value == program.decide("Rate", inputs) == {"Rate": rate}
    assert type(made.value["Rate"]) is Decimal
    assert [each.value for each in made.because] == [risk]


@pytest.mark.parametrize(
    ("applicant", "words"),
    [
        ({"Age": 130, "Member since": None}, r"must be in `\[0..120\]`, not 130"),
        ({"Age": "old", "Member since": None}, "must be decimal"),
        ({"Age": 3}, "`The Applicant.Member since` of `Risk` is missing"),
    ],
)
def test_an_input_that_is_missing_or_not_allowed_is_an_error(applicant, words):
    with pytest.raises(thusly.Error, match=words):
        model(APPLICANT, RISK).decide("Risk", {"The Applicant": applicant})


def test_priorities_may_come_from_the_type_of_the_decision():
    item = """<itemDefinition name="t" isCollection="true"><typeRef>string</typeRef>
        <allowedValues><text>"b", "a"</text></allowedValues></itemDefinition>"""
    rows, variable = [["> 1", '"a"'], ["> 2", '"b"']], '<variable typeRef="t"/>'
    program = model(
        item, decision("D", ["x"], rows, policy='hitPolicy="OUTPUT ORDER"', more=variable)
    )
    assert program.decide("D", {"x": 3}) == [{"D": "b"}, {"D": "a"}]
    assert program.decide("D", {"x": 0}) == []


def test_a_required_decision_may_be_read_by_the_name_of_its_output():
    needs = '<informationRequirement><requiredDecision href="#_A"/></informationRequirement>'
    first = decision("A", ["x"], [["1", '"one"']], '<output name="word"/>')
    program = model(first, decision("B", ["word"], [['"one"', "true"]], more=needs))
    assert program.decide("B", {"x": 1}) == {"B": True}


def test_rules_call_a_decision_and_proofs_cite_its_rule(tmp_path):
    table = decision("Band", ["Age"], [["< 18", '"child"'], [">= 18", '"adult"']])
    (tmp_path / "m.dmn").write_text(f'<definitions xmlns="{V11}">{table}</definitions>')
    (tmp_path / "m.rules").write_text("age(ann, 30). adult(P) if age(P, A) and 'Band'(A, adult).")
    kb = thusly.load(tmp_path / "m.rules", tmp_path / "m.dmn").start()
    row = kb.why("adult(ann)").because[1]
    assert (row.kind, row.file[-5:], row.line) == ("row", "m.dmn", 3)


@pytest.mark.parametrize(
    ("part", "words"),
    [
        ('<decision name="D"><literalExpression/></decision>', "`D` is a literal expression"),
        ('<decision name="D"><context/></decision>', "`D` is a context"),
        ('<decision name="D"><invocation/></decision>', "`D` is an invocation"),
        (
            '<businessKnowledgeModel name="K"><encapsulatedLogic/></businessKnowledgeModel>',
            "business knowledge model `K`",
        ),
        (decision("D", ["a + b"], [["1", "1"]]), "`a \\+ b` is a FEEL expression"),
        (decision("D", ["a"], [["< limit", "1"]]), "cannot read `< limit` in row 1, column `a`"),
        (decision("D", ["a"], [["1", "a * 2"]]), "cannot read `a \\* 2`"),
        (decision("D", ["a"], [["1"]]), "expected 1 `outputEntry`"),
        (decision("D", ["a"], [["1", "1"]], policy='hitPolicy="BEST"'), "no hit policy `BEST`"),
        (
            decision("A", ["B"], [["1", "1"]]) + decision("B", ["A"], [["1", "1"]]),
            "need each other",
        ),
        ("<decision>", "not well-formed XML: mismatched tag"),
        ("&e;", "undefined entity"),
        ("", "no decision table"),
    ],
)
def test_what_is_not_a_decision_table_is_refused_by_name(part, words):
    with pytest.raises(thusly.Error, match=words) as caught:
        model(part)
    assert caught.value.file == "m.dmn"


def test_no_entity_is_expanded(tmp_path):
    (other := tmp_path / "other.txt").write_text("private")
    text = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{other.as_uri()}">]><definitions>&e;</definitions>'
    with pytest.raises(thusly.Error, match="DOCTYPE") as caught:
        thusly.parse(text, name="m.dmn")
    assert "private" not in str(caught.value)
