"""Saying which rule was broken."""


def insist(holds: object, rule: str) -> None:
    """An `assert` that `python -O` does not remove."""
    __tracebackhide__ = True  # pytest then points at the rule.
    if not holds:
        raise AssertionError(rule)
