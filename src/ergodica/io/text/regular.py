"""Quick ways through a stretch of text in which every line is a full row.

Each returns None where it does not apply, and the stretch is then read line by line.
"""

import numpy as np

from ergodica.arrays import FloatArray
from ergodica.io.text.layout import Layout

_ALL_BYTES = bytes(range(256))


def plain_numbers(text: str, layout: Layout) -> FloatArray | None:
    """Parse rows that hold nothing but plain numbers, without any empty columns at their end.

    `numpy.loadtxt` is at its fastest on a single line, so the rows are checked and then joined.
    """
    separator, width = layout.separator, layout.filled[-1] + 1
    if set(layout.kinds) != {"number"} or not text.isascii():
        return None
    if layout.decimal == ",":
        if "." in text or separator == ",":
            return None
        text = text.replace(",", ".")
    if separator.strip(" ") and width < len(layout.kinds):
        text = text.replace(separator * (len(layout.kinds) - width) + "\n", "\n")
    if '"' in text:  # looking is much faster than replacing
        text = text.replace('"', "")
    if not _has_width(text, separator, width):
        return None
    joint = separator or ","
    try:
        values = np.loadtxt(
            [text[:-1].replace("\n", joint)], delimiter=joint.strip(" ") or None, comments=None
        )
    except ValueError:
        return None
    # Infinities go another way, which knows their lines.
    return None if np.isinf(values).any() else values.reshape(-1, width)


def columns_of_cells(text: str, layout: Layout, heading: str | None) -> list[list[str]] | None:
    """Split rows into columns of cells, if none is a comment, a heading, empty or a footer."""
    separator, width = layout.separator, len(layout.kinds)
    last_line = text[text.rfind("\n", 0, -1) + 1 : -1]
    unquoted = "\n" + text.replace('"', "")
    unusual = ("#", *(f"\n{start}" for start in "%/!@`\n "), f"\n{separator * (width - 1)}\n")
    if any(mark in unquoted for mark in unusual) or (heading is not None and heading in text):
        return None
    if not layout.is_row(last_line) or not _has_width(unquoted[1:], separator, width):
        return None
    joint = separator or "\n"
    cells = unquoted[1:-1].replace("\n", joint).split(joint.strip(" ") or None)
    if len(cells) != width * text.count("\n"):  # Python knows more kinds of space
        return None
    if any(layout.is_summary([cell]) for cell in set(cells[::width]) if cell[:1].isalpha()):
        return None
    return [cells[position::width] for position in range(width)]


def _has_width(text: str, separator: str, width: int) -> bool:
    """Tell whether every line has `width` cells, the first line not being empty."""
    if text[0] == "\n" or text.isspace():
        return False
    if not separator:
        return "," not in text
    if separator != " ":
        skeleton = text.encode().translate(
            None, _ALL_BYTES.translate(None, f"{separator}\n".encode())
        )
        row = (separator * (width - 1) + "\n").encode()
        return skeleton == row * (len(skeleton) // width)
    codes = np.frombuffer(text.encode(), dtype=np.uint8)
    marks, ink = codes == ord("\n"), codes > ord(" ")
    marks[0] |= ink[0]
    marks[1:] |= ink[1:] > ink[:-1]  # the start of each cell
    ends = codes.compress(marks) == ord("\n")
    return len(ends) == (width + 1) * np.count_nonzero(ends) and bool(
        ends[width :: width + 1].all()
    )
