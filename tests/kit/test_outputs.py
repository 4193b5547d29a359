from cleanfw import Category, Claim
from cleanfw.kit import listed_output, read_rules
from support.plugins import adapter


def test_only_listed_files_go(home):
    going = {str(home.write(f"store/out/{name}")) for name in ("a.o", "sub/b.o", "all/c.o")}
    kept = {home.write(f"store/out/{name}") for name in ("settings", "sub/mine", "results/deep/x")}

    def inspect(root, host):
        claim = Claim(root / "out", "a build", category=Category.BUILD, identity="out")
        return listed_output(claim, "listed", going, host, own="settings")

    home.adapters["it"] = adapter(inspect)
    home.clean()
    assert {path for path in (home / "store").rglob("*") if path.is_file()} == kept


def test_rules_may_have_escapes_and_several_lines():
    class Reader:
        def read(self, _):
            return b"# a: b\nx\\ y.o: /a\\ b.c \\\n c$$.h\nx\\ y.o: d.h\n\tcc: -c\nd.h:\n"

    assert read_rules("x.d", Reader()) == {"x y.o": ["/a b.c", "c$.h", "d.h"], "d.h": []}
