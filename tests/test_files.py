"""Who can read what halluspan writes."""

import os

import pytest

from halluspan.files import atomic, cache_dir, write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs file modes")


def mode(path):
    return path.stat().st_mode & 0o777


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HALLUSPAN_CACHE", str(tmp_path / "cache"))
    before = os.umask(0o022)
    yield tmp_path / "cache"
    os.umask(before)


@pytest.mark.parametrize("kept", [0o600, 0o640, 0o664, 0o400])
def test_a_file_that_is_written_over_keeps_its_mode(tmp_path, kept):
    write_text(page := tmp_path / "new" / "page.html", "old")
    assert (mode(page), mode(page.parent)) == (0o644, 0o755)
    page.chmod(kept)
    os.utime(page, (0, 0))
    (link := tmp_path / "link.html").symlink_to(page)
    with atomic(link) as scratch:
        scratch.write_text("new")
        assert mode(scratch) == 0o600
    assert (page.read_text(), mode(page)) == ("new", kept)
    assert page.stat().st_mtime > 0 and list(page.parent.iterdir()) == [page]


def test_it_keeps_its_owner_and_group_or_stays_private(tmp_path, monkeypatch):
    if os.getuid():
        pytest.skip("only root can give a file away")
    write_text(page := tmp_path / "page.html", "old")
    os.chown(page, 1234, 5678)
    write_text(page, "new")
    assert (page.stat().st_uid, page.stat().st_gid, mode(page)) == (1234, 5678, 0o644)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write_text(page, "newer")
    assert (page.read_text(), mode(page)) == ("newer", 0o600)


def test_all_in_a_new_cache_is_private(cache):
    write_text(cache_dir() / "evidence" / "llm" / "reply.json", "{}")
    assert [mode(path) for path in [cache, *sorted(cache.rglob("*"))]] == [0o700] * 3 + [0o600]


def test_an_open_cache_is_closed_on_first_use(cache):
    (cache / "evidence").mkdir(parents=True)
    cache_dir()
    assert mode(cache) == mode(cache / "evidence") == 0o700


def test_in_a_folder_that_holds_other_things_only_our_own_are_closed(cache):
    for name in ("evidence", "features", "theirs"):
        (cache / name).mkdir(parents=True)
    cache_dir()
    assert mode(cache / "evidence") == mode(cache / "features") == 0o700
    assert mode(cache) == mode(cache / "theirs") == 0o755
