"""Against the real fish, on the functions that it ships."""

import re
import shutil
import subprocess

from cleanfw_fish.parser import parse
from cleanfw_fish.syntax import Command

NODE = re.compile(
    r"^(?:! )+(?:(?:argument|string): '(?P<word>.*?)'"
    r"|keyword: (?P<keyword>function|switch|while|for|begin|end|case|command|builtin|exec)"
    r"|(?P<node>decorated_statement|if_statement|redirection|a '[{}]'))$(?=\n! |\n?\Z)",
    re.MULTILINE | re.DOTALL,
)
BRACES = {"a '{'": "begin", "a '}'": "end"}


def outline_by_fish(fish_indent, text):
    """The start of every command and block, each of their words, and each `end`."""
    dump = subprocess.run([fish_indent, "--dump-parse-tree"], input=text.encode(), capture_output=True)
    outline, targets = [], []
    nodes = (match[match.lastgroup] for match in NODE.finditer(dump.stderr.decode()))
    for node in nodes:
        if node == "redirection":
            targets.append(next(nodes))
        else:
            outline.append(BRACES.get(node, node))
    return outline, targets


def outline_by_us(jobs):
    outline, targets, substitutions = [], [], []

    def add(words, to):
        to.extend(word.source for word in words)
        for word in words:
            substitutions.extend(word.substitutions)

    def visit(jobs):
        for statement in (stage.statement for job in jobs for stage in job.stages):
            if isinstance(statement, Command):
                name, *words = statement.words
                if name.text == "case":
                    add([name, *words[1:]], outline)
                else:
                    outline.extend(filter(None, ["decorated_statement", statement.decorator]))
                    add(statement.words, outline)
            else:
                outline.append("if_statement" if statement.keyword == "if" else statement.keyword)
                words = statement.words
                add(words[:1] + words[2:] if statement.keyword == "for" else words, outline)
                for branch in statement.branches:
                    visit(branch.condition + branch.body)
                outline.append("end")
            add([redirect.target for redirect in statement.redirects], targets)

    visit(jobs)
    return outline, targets, substitutions


def test_the_parser_agrees_with_fish_indent(shipped_functions, tool):
    fish_indent = tool("fish_indent")
    words = 0
    for path in shipped_functions:
        text = path.read_text()
        jobs = parse(text).jobs
        # fish_indent leaves a substitution as one word, so their insides get another round.
        while jobs:
            outline, targets, substitutions = outline_by_us(jobs)
            assert (outline, targets) == outline_by_fish(fish_indent, text), path
            words += len(outline)
            text = "\n".join(substitution.source for substitution in substitutions)
            jobs = [job for substitution in substitutions for job in substitution.jobs]
    assert words > 10_000


def test_fix_leaves_code_that_fish_accepts_and_check_passes(shipped_functions, config, fish_accepts):
    copy = shutil.copytree(shipped_functions[0].parent, config.root / "functions")
    assert config.run("fix", "--yes").exit_code == 0
    changed = [path for path in shipped_functions if (copy / path.name).read_bytes() != path.read_bytes()]
    assert len(changed) > 10
    for path in changed:
        assert fish_accepts(copy / path.name)
        assert code_of(copy / path.name) == code_of(path)
    assert config.run("check").exit_code == 0
    again = config.run("fix", "--yes")
    assert (again.stdout, again.stderr) == ("", "Nothing to change.\n")


def code_of(path):
    return [line for line in path.read_text().split("\n") if not line.lstrip().startswith("#")]
