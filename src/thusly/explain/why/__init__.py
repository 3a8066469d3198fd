"""Why a fact holds: its provenance, rebuilt on demand."""
