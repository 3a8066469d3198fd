"""Consultations: backward chaining that asks the user for the facts that it lacks, as MYCIN did.

While an `Interview` is under way, the predicates that may reach an askable run in a second form.
It keeps the written order, gives each answer as soon as it is found, and knows its chain of rules.
"""

from thusly.prolog.consultation.interview import Interview, Need, table
from thusly.prolog.consultation.steps import consulting_step
from thusly.prolog.consultation.translation import ConsultationCode

__all__ = ["ConsultationCode", "Interview", "Need", "consulting_step", "table"]
