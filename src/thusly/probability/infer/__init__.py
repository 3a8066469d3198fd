"""Inference on a circuit: exact by weighted model counting, or estimated by sampling."""
