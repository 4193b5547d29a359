"""What each key does in the list, and the hints at the bottom of the screen."""

HINTS = (("Space", "select"), ("d", "remove"), ("D", "for good"), ("Tab", "group"), ("/", "search"))
MORE_HINTS = (("a", "all"), ("c", "content"), ("K", "keep"), ("u", "undo"), ("Enter", "details"))

MOVES = {
    "up": "step(-1)",
    "down": "step(1)",
    "pageup": "page(-1)",
    "pagedown": "page(1)",
    "home": "end(-1)",
    "end": "end(1)",
}
ALIASES = {
    "k": "up",
    "j": "down",
    "h": "left",
    "l": "right",
    "G": "end",
    "i": "enter",
    "delete": "d",
    "f1": "question_mark",
}
ACTIONS = {
    "space": "select",
    "a": "select_all",
    "n": "select_none",
    "enter": "enter",
    "right": "right",
    "left": "left",
    "backspace": "leave",
    "s": "cycle('sort')",
    "g": "cycle('grouping')",
    "f": "cycle('filter')",
    "c": "cycle('content')",
    "tab": "jump(1)",
    "shift+tab": "jump(-1)",
    "slash": "search",
    "escape": "clear",
    "w": "warnings",
    "question_mark": "help",
    "d": "app.remove(False)",
    "D": "app.remove(True)",
    "u": "app.undo",
    "K": "app.keep",
    "r": "app.scan",
    "q": "app.quit",
}
