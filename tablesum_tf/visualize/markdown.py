def verbatim(text: str) -> str:
    """An indented code block: nothing in `text` can end it, or turn into a link, image or tag."""
    return "\n".join("    " + line for line in text.splitlines())
