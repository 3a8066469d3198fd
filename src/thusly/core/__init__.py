"""What every layer shares: terms and values, source positions, errors, limits and budgets."""
