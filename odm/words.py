"""Numbers in sentences."""


def plural(count: int, noun: str, several: str = "") -> str:
    """Such as "1 scene" and "1,200 scenes". `several` is for words that do not just take an s."""
    return f"{count:,} {noun if count == 1 else several or noun + 's'}"
