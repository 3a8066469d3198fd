"""Why a fact does not hold: the near miss of each rule that could have given it."""
