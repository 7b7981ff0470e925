"""Finds the shell examples of a page, and the programs that each one calls."""

import re
import shlex
from dataclasses import dataclass

from command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
KEYWORDS = {"do", "done", "if", "then", "else", "fi", "time", "!"}


@dataclass
class Example:
    """One statement. `output` is what the page shows below it, if it starts with a prompt."""

    text: str
    output: str | None = None

    @property
    def commands(self):
        """The words of each simple command, without redirections and the variables set before it."""
        found = []
        for line in self.text.replace("\\\n", " ").splitlines():
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            found.append([])
            for word in lexer:
                if re.fullmatch(r"<|>+&?", word):
                    next(lexer)
                elif re.fullmatch(r"[;&|()]+|<\(", word):
                    found.append([])
                elif found[-1] or not (word in KEYWORDS or re.match(r"\w+=", word)):
                    found[-1].append(word)
        return [words for words in found if words and words[0] != "for"]


def name_of(page):
    return str(page.relative_to(ROOT))


def is_unfinished(text):
    loops = len(re.findall(r"^\s*(for|while)\b", text, re.MULTILINE))
    return text.endswith(("\\\n", "|\n")) or loops > len(re.findall(r"(^|;)\s*done\b", text, re.MULTILINE))


def examples(markdown):
    """Those of blocks marked as shell, and of any block that starts with the prompt `$ `."""
    found = []
    for language, block in BLOCK.findall(markdown):
        has_prompts = block.startswith("$ ")
        if not has_prompts and language not in ("sh", "bash", "shell"):
            continue
        for line in block.splitlines(keepends=True):
            if found and is_unfinished(found[-1].text):
                found[-1].text += line
            elif has_prompts and line.startswith("$ "):
                found.append(Example(line[2:], ""))
            elif has_prompts:
                found[-1].output += line
            else:
                found.append(Example(line))
    return [example for example in found if example.commands]
