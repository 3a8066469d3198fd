"""Front ends: other languages, translated into the rule language."""
