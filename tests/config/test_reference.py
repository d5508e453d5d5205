from annzplus.config.reference import page


def test_the_reference_page_is_up_to_date(root):
    written = (root / "docs/reference/config.md").read_text(encoding="utf-8")
    assert written == page(), "run: python -m annzplus.config.reference > docs/reference/config.md"
