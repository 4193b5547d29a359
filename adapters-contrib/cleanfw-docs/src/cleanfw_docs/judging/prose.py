"""The Markdown in a model's answer, which often comes in a code fence between two remarks."""

import re

MAX_REMARK_LINES = 5
MAX_FENCES = 1_000
_FENCE = re.compile(r"(`{3,}|~{3,}) *([^`\s]*).*")
_LABELS = ("markdown", "md", "mdx")
_REMARK = re.compile(
    r"\W*(sure|certainly|of course|okay|ok|absolutely|i(['\u2019]ve| have))\b"
    r"|.*\b(rewrit|revis|shorte|condens|extract|updated|version\b|markdown)",
    re.IGNORECASE,
)


def unwrapped(answer: str, original: str) -> str:
    """`original` is the text that the model was given. Its own code blocks are no wrapping."""
    lines = answer.split("\n")
    fences = [(number, found) for number, line in enumerate(lines) if (found := _FENCE.fullmatch(line))]
    if not 2 <= len(fences) <= MAX_FENCES:
        return answer
    (start, opener), known = fences[0], set(map(str.strip, original.split("\n")))
    before = [line.strip() for line in lines[:start] if line.strip()]
    if len(before) > MAX_REMARK_LINES or any(line in known or line.startswith("#") for line in before):
        return answer
    is_announced = any(map(_REMARK.match, before))
    is_new = opener[0].strip() not in known
    if opener[2].lower() in _LABELS:
        is_wrapping = is_announced or is_new or (not before and not original.lstrip().startswith(opener[1]))
    else:
        is_wrapping = not opener[2] and (is_announced or (is_new and not before))
    if not is_wrapping:
        return answer
    # Models nest code blocks without making the outer fence longer, so the last fitting one closes it.
    for position in range(len(fences) - 1, 0, -1):
        end, closer = fences[position]
        if _closes(closer, opener) and _is_balanced([found for _, found in fences[1:position]]):
            if any(line.startswith("#") and line.strip() in known for line in lines[end:]):
                return answer  # the doc itself goes on
            return "\n".join(lines[start + 1 : end]) + "\n"
    return answer


def _closes(fence: re.Match[str], opener: re.Match[str]) -> bool:
    return not fence[2] and fence[1].startswith(opener[1])


def _is_balanced(fences: list[re.Match[str]]) -> bool:
    opener = None
    for fence in fences:
        if opener is None:
            opener = fence
        elif _closes(fence, opener):
            opener = None
    return opener is None
