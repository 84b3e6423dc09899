"""The page as one document, which loads nothing else and may run no script but its own."""

import html
import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

from streamseg_connectors.writers.terminal import printable

SIGNATURE = "<!-- a page by streamseg -->"
_STATIC = Path(__file__).parent / "static"
# In this order, they are one script.
_SCRIPTS = (
    *("format", "recording", "paint", "timeline", "scroller", "transcript", "lists", "panel"),
    *("streams", "main"),
)


def page(title: str, *, views: object = None, after: str = "", is_scripted: bool = True) -> str:
    """Without `views` the page polls its server. `after` is trusted markup to put below them."""
    script = "".join(_read(f"{name}.js") for name in _SCRIPTS)
    style = _read("page.css")
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    data = json.dumps(views, separators=(",", ":")).replace("<", "\\u003c")
    scripts = f'<script type="application/json" id="recordings">{data}</script>\n'
    scripts += f'<script type="module">{script}</script>'
    return f"""<!doctype html>
{SIGNATURE}
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>{as_text(title)}</title>
<style>{style}</style>
</head>
<body>
{_read("body.html") if is_scripted else ""}{after}
{scripts if is_scripted else ""}
</body>
</html>
"""


def as_text(text: object) -> str:
    return html.escape(printable(str(text)))


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
