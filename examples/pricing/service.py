"""A web service that prices an order, and gives the customer its reasons.

pip install "thusly[excel]"
python service.py [PORT]
curl --data @order.json http://127.0.0.1:8000/price
"""

import json
import sys
from decimal import Decimal
from pathlib import Path
from wsgiref.simple_server import make_server

import thusly

PROGRAM = thusly.load(Path(__file__).with_name("pricing.rules"), allow_files=True)
LARGEST_ORDER = 100_000


def quote(order):
    kb = PROGRAM.start()
    kb.add_all("order", [order])

    def reasons(goal, **values):
        return kb.why(goal, timeout=2, **values).reasons()

    if refusals := kb.facts("refused", timeout=2):
        return {
            "refused": [text for _, why in refusals for text in reasons("refused(_, W)", W=why)]
        }
    [price] = kb.facts("price")
    savings = [
        {"amount": saving.amount, "because": reasons("saving(kind: K)", K=saving.kind)}
        for saving in kb.facts("saving")
    ]
    return {**price._asdict(), "savings": savings, "about_postage": reasons("free_postage(_)")}


def respond(request):
    if (request["REQUEST_METHOD"], request["PATH_INFO"]) != ("POST", "/price"):
        return "404 Not Found", {"error": "POST an order to /price"}
    try:
        size = int(request.get("CONTENT_LENGTH") or 0)
        if not 0 <= size <= LARGEST_ORDER:
            return "413 Content Too Large", {"error": "this order is too large"}
        return "200 OK", quote(json.loads(request["wsgi.input"].read(size), parse_float=Decimal))
    except (ValueError, RecursionError):
        return "400 Bad Request", {"error": "this is not JSON"}
    except thusly.Error as error:
        return "422 Unprocessable Content", {"error": error.message}


def application(request, start_response):
    status, document = respond(request)
    start_response(status, [("Content-Type", "application/json")])
    return [json.dumps(document, default=str, indent=2).encode() + b"\n"]


if __name__ == "__main__":
    with make_server(
        "127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000, application
    ) as server:
        print(f"Serving http://127.0.0.1:{server.server_port}/price", flush=True)
        server.serve_forever()
