"""Static analysis of rules: range restriction, dependencies and stratification."""
