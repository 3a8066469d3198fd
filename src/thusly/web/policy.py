"""The page's content security policy: no inline code, no other host, and no text read as markup."""

_COMMON = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
)
SERVED_POLICY = "; ".join([*_COMMON, "frame-ancestors 'none'", "trusted-types 'none'"])
# The one trusted type is the address of the Web Worker.
SITE_POLICY = "; ".join([*_COMMON, "worker-src 'self'", "trusted-types worker"])
