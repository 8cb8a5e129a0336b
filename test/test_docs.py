import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from f1_follow_line.cli.arguments import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "models/policies/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_settings_page_is_up_to_date():
    written = subprocess.check_output([sys.executable, ROOT / "tools/settings_page.py"], text=True)
    assert (ROOT / "docs/settings.md").read_text() == written


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text().replace("\\\n", "")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    for command in re.findall(r"^ *(?:\./run )?f1 ([^#&\n]+)", text, re.MULTILINE):
        assert parse(shlex.split(command)).command == command.split()[0]
