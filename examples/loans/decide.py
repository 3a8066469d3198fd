"""Decide the loans, explain a refusal, then correct the facts and decide again."""

from decimal import Decimal
from pathlib import Path

import thusly

here = Path(__file__).parent
kb = thusly.load(here / "loans.rules").start()
kb.add_file("applicant", here / "applicants.csv")
kb.add_file("loan", here / "loans.csv")
kb.on("notify", lambda loan, outcome: print(f"{loan}: {outcome}"))
kb.run()

print("\nWhy was l3 refused?")
print(kb.why_not("approved(L)", L="l3"))

print("\nThe income of 007 was misreported, and l6 asks for one cent less:")
kb.update("applicant", customer="007", income=Decimal("46000.00"))
kb.update("loan", id="l6", amount=Decimal("7000.00"))
kb.run()
