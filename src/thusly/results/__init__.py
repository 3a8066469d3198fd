"""What reasoning returns, as plain data, and its renderings as text, JSON, SVG and HTML."""
