"""Every relative link of the manual leads to a file, and to a heading if it names one."""

import re


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links(repository):
    links = [
        (page, path, anchor)
        for pattern in ("*.md", "docs/*.md", "ops/*/*.md")
        for page in repository.glob(pattern)
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8"))
    ]
    assert links
    broken = []
    for page, path, anchor in links:
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{page.relative_to(repository)}: {path}#{anchor}")
    assert broken == []
