import io
import json
import runpy

import pytest

import thusly
from tests.conftest import ROOT

PRICING = ROOT / "examples" / "pricing"
ORDER = (PRICING / "order.json").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def post():
    application = runpy.run_path(str(PRICING / "service.py"))["application"]

    def request(body):
        statuses = []
        environ = {"REQUEST_METHOD": "POST", "PATH_INFO": "/price", "CONTENT_LENGTH": len(body)}
        environ["wsgi.input"] = io.BytesIO(body.encode())
        [reply] = application(environ, lambda status, headers: statuses.append(status[:3]))
        return statuses[0], json.loads(reply)

    return request


def test_its_tests_pass_and_use_every_rule_and_row():
    program = thusly.load(PRICING / "pricing.rules", PRICING / "tests.rules", allow_files=True)
    report = program.test(coverage=True)
    assert (report.passed, report.failed, report.uncovered) == (15, 0, ()), str(report)


def test_an_order_is_priced_with_reasons(post):
    status, quote = post(ORDER)
    assert (status, quote["total"]) == ("200", "231.96")
    assert {"amount": "5.00", "because": ["It is your birthday."]} in quote["savings"]


def test_a_refusal_and_a_wrong_value_are_explained(post):
    assert post(ORDER.replace("1990", "2010"))[1] == {"refused": ["We sell wine only to adults."]}
    status, reply = post(ORDER.replace("12.50", '"dear"'))
    assert (status, "`lines[1].price`" in reply["error"]) == ("422", True)
