"""The link check must itself notice each kind of broken link."""

from links import broken_links

PAGE = """\
# Top

## `JOB.ADD`, again

## Top

```sh
# A comment
echo [code](nothing.md)
```

[here](#top) [again](#top-1) [there](other.md#jobadd-again) [web](https://example.com/) `[a](b)`
[file](gone.md) ![picture](gone.png) [here](#gone) [there](other.md#gone) [code](#a-comment)
[outside](../outside.md)

[defined]: lost.md
"""


def test_it_finds_missing_files_and_headings(tmp_path):
    root = tmp_path / "manual"
    root.mkdir()
    (tmp_path / "outside.md").touch()
    (root / "other.md").write_text("## `JOB.ADD`, again\n")
    (root / "page.md").write_text(PAGE)

    broken = ["gone.md", "gone.png", "#gone", "other.md#gone", "#a-comment", "../outside.md"]
    expected = [f"page.md: {link}" for link in [*broken, "lost.md"]]
    assert broken_links(root.glob("*.md"), root) == expected
