import os

import pytest

from cleanfw_adapters.apps import firefox
from cleanfw_adapters.apps.chromium import SIMPLE_MAGIC
from support.holding import lock_held
from support.python_index import serving
from support.tools import needs, wants

ENTRY = "0123456789abcdef_0"
PAGES = {
    "/": b'<body><script src="/a.js"></script>',
    "/a.js": b'document.write(localStorage.note = (localStorage.note || "") + "visit;")',
}


@pytest.fixture(autouse=True)
def _only_these_adapters(home):
    home.installed = ["chromium", "firefox", "logs-locks"]


def simple_cache(home, folder):
    home.write(f"{folder}/index", SIMPLE_MAGIC)
    return home.write(f"{folder}/{ENTRY}", SIMPLE_MAGIC)


def test_chromium_keeps_a_pages_data_and_fills_its_cache_again(home):
    needs("chromium")
    options = (
        "headless no-sandbox disable-gpu no-first-run disable-background-networking disable-component-update"
    )
    browser = [
        "chromium",
        *(f"--{one}" for one in options.split()),
        f"--user-data-dir={home / '.config/chromium'}",
    ]
    browser += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--dump-dom"]
    cache = home / ".cache/chromium/Default/Cache/Cache_Data"
    with serving(PAGES) as address:
        home.run(*browser, address)
        assert list(cache.glob("*_0"))
        mine = home.write(cache / "notes.txt")
        home.clean()
        assert mine.exists()
        assert not list(cache.glob("*_0"))
        home.assert_verdict(
            ".config/chromium/Default/Local Storage/leveldb/000003.log", "blocked", because="profile"
        )
        assert "visit;visit;" in home.run(*browser, address)
        assert list(cache.glob("*_0"))


def test_firefox_keeps_its_profile_and_fills_its_cache_again(home):
    wants("firefox-esr")
    browser = ("firefox-esr", "--headless", "--screenshot", home / "page.png")
    with serving(PAGES) as address:
        # The proxy keeps Firefox's own requests on this machine.
        home.environ |= {"http_proxy": address, "https_proxy": address, "MOZ_DISABLE_CONTENT_SANDBOX": "1"}
        home.run(*browser, address)
        (entries,) = home.path.glob(".cache/mozilla/firefox/*/cache2/entries")
        (settings,) = home.path.glob(".*/**/prefs.js")
        before, mine = set(entries.iterdir()), home.write(entries / ("A" * 40))
        home.clean()
        assert before
        assert list(entries.iterdir()) == [mine]
        home.assert_verdict(settings.with_name("cookies.sqlite"), "blocked", because="profile")
        home.run(*browser, address)
        assert before & set(entries.iterdir())


CHROMIUM_PLACES = {
    ".cache/BraveSoftware/Brave-Browser/Profile 1": ".config/BraveSoftware/Brave-Browser/Profile 1",
    ".var/app/org.example.App/cache/chromium/Default": ".var/app/org.example.App/config/chromium/Default",
    "snap/brave/common/.cache/Brave/Default": "snap/brave/current/.config/Brave/Default",
    ".config/Slack/Partitions/team": ".config/Slack/Partitions/team",
}


@pytest.mark.parametrize("caches", CHROMIUM_PLACES)
def test_a_chromium_cache_goes_only_while_the_app_is_closed(home, caches):
    entries = [simple_cache(home, f"{caches}/{name}") for name in ("Cache/Cache_Data", "Code Cache/js")]
    with lock_held(home.write(f"{CHROMIUM_PLACES[caches]}/Local Storage/leveldb/LOCK", ""), "lockf"):
        for entry in entries:
            home.assert_verdict(entry, "manual-only", because="the app is running")
    home.clean()
    assert not any(entry.exists() for entry in entries)


@pytest.mark.parametrize(
    ("holder", "verdict", "reason"),
    [
        (f"{os.uname().nodename}-{os.getpid()}", "manual-only", "the app is running"),
        ("another-machine-7", "manual-only", "may be running on another-machine"),
        (f"{os.uname().nodename}-99999999", "recommended", "cache of web pages"),
    ],
    ids=["alive", "elsewhere", "dead"],
)
def test_the_singleton_lock_counts_unless_its_process_is_gone(home, holder, verdict, reason):
    entry = simple_cache(home, ".cache/chromium/Default/Cache/Cache_Data")
    home.write(".config/chromium/Default/Preferences", "{}")
    (home / ".config/chromium/SingletonLock").symlink_to(holder)
    home.assert_verdict(entry, verdict, because=reason)


def test_a_cache_needs_both_its_format_and_its_name(home):
    home.write(".config/App/Local State", "{}")
    going = simple_cache(home, ".config/App/Cache")
    staying = [
        simple_cache(home, ".config/App/Service Worker/CacheStorage/a/b"),
        home.write(f".config/App/Cache/{'f' * 16}_0"),
        home.write(".config/App/GPUCache/data_0"),
        home.write(f"work/Cache/Cache_Data/{ENTRY}"),
    ]
    home.clean()
    assert [path for path in (going, *staying) if path.exists()] == staying
    home.assert_verdict(staying[0], "blocked", because="profile")


FIREFOX_PLACES = {
    ".cache/thunderbird": ".thunderbird",
    ".cache/mozilla/firefox": ".config/mozilla/firefox",
    ".var/app/org.mozilla.firefox/cache/mozilla/firefox": ".var/app/org.mozilla.firefox/.mozilla/firefox",
    "snap/firefox/common/.cache/mozilla/firefox": "snap/firefox/common/.mozilla/firefox",
}


@pytest.mark.parametrize("caches", FIREFOX_PLACES)
def test_a_firefox_cache_goes_only_while_the_browser_is_closed(home, caches):
    firefox.cleanfw_sample(home)
    for source, target in ((".cache/mozilla/firefox", caches), (".mozilla/firefox", FIREFOX_PLACES[caches])):
        os.renames(home / source / "a.default", home / target / "b.default")
    (entry,) = (home / caches).glob("b.default/cache2/entries/*")
    profile = home / FIREFOX_PLACES[caches] / "b.default"
    home.assert_verdict(home.write(profile / "storage/000003.log"), "blocked", because="Firefox profile")
    with lock_held(profile / ".parentlock", "lockf"):
        home.assert_verdict(entry, "manual-only", because="the browser is running")
    home.clean()
    assert not entry.exists()
