from ptodialect.cli.indexes import indexes


def test_the_indexes_are_current():
    for path, text in indexes():
        assert path.read_text(encoding="utf-8") == text, f"{path} is stale: run `make generated`"
