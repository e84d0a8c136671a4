"""Finds the place and the agency before a story's first word, as in "LEEDS (AP) --"."""

import re

_DATELINE = re.compile(
    r"(?P<place>(?:[^().\n]|\.(?! \w+ \w+ )){0,70})"
    r"\(\s*(?:(?P<agency>cnn[\w .]{0,15}|ap|reuters|afp|upi)\s*\)\s*(?:--?|[\u2013\u2014])?"
    r"|[\w .]{2,25}\)\s*--)"
    r"|(?-i:[A-Z][A-Z .'-]{2,30}(?P<region>(?:,(?: [A-Z\d/][\w./]*){1,3}){1,3})?) "
    r"(?:--?|[\u2013\u2014])(?= )",
    re.IGNORECASE,
)
_DASH = re.compile(r"--+|\u2014| [\u2013-] ")
_NO_NAME = re.compile(r"(?<!\S)[a-z]{4}")  # Shorter words join names, as in "Rio de Janeiro".


def dateline_end(text: str, start: int, end: int) -> int:
    """Where the sentence `text[start:end]` goes on after its dateline, or `start` if it has none.

    A dateline is only names, and a whole sentence follows it, unlike in "NASA -- it said --".
    """
    match = _DATELINE.match(text, start, end)
    if not match or match.end() == end:
        return start
    rest = text[match.end() : end]
    if match["place"] == "" or text[start:end].islower():  # No subject, or no capitals to go by.
        return match.end()
    goes_on = rest.split()[0].islower() or rest.lstrip()[0] in ",.;:"
    opens_aside = not (match["agency"] or match["region"]) and len(_DASH.findall(rest)) % 2
    if goes_on or opens_aside or _NO_NAME.search(match["place"] or ""):
        return start
    return match.end()
