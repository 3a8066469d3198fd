"""Forward reasoning: the closure of the definitions, and the recognise-act cycle."""
