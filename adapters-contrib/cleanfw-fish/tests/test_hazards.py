"""Which hazards a function's own code calls for. No command is shadowed here."""

import pytest


@pytest.mark.parametrize(
    "body",
    [
        "rm -f $argv",
        "rm $argv",
        "/bin/rm -rf ~/x",
        "sudo -u root env A=b rm -rf /x",
        "find . -name '*.o' | xargs -n 1 rm",
        "find $argv -delete",
        "find . -exec rm {} \\;",
        "fd -e o -x rm",
        "sudo sh -c 'rm -rf /x'",
        "mv -f a b",
        "cp -rf a b",
        "ln -sf a b",
        "echo x > ~/.profile",
        "make 2>log",
        "begin; echo x; end &>$argv[1]",
        "echo x | sudo tee /etc/x",
        "dd if=x of=/dev/sda",
        "mkfs.ext4 $argv",
        "git -C $argv reset --hard",
        "git clean -fdx",
        "git checkout -- .",
        "set -l how -d; set -q _flag_all; and set how -D; git branch $how x",
        "docker system prune -af",
        "docker compose -f x.yml down -v",
        "crontab -r",
        "sort -u -o $f $f",
        "svn revert -R .",
        "rsync --remove-sent-files a b",
        "ls | parallel -j 4 rm",
        "trap 'rm -rf $argv' EXIT",
        # Not its own, whatever the name suggests.
        "set -l tmpdir $argv[1]; rm -rf $tmpdir",
        "rm -rf $tmpdir",
        "rm -rf /tmp/*",
        "set -l t (mktemp); rm -f $t $argv",
        "set -l t (mktemp -d); rm -rf $t/../x",
        "set -l t (mktemp); rm -rf (dirname $t)",
        "set -l t (mktemp); set t $argv; rm -f $t",
        "set -l t (mktemp); set -a t $argv; rm -f $t",
        "set -l t $argv; test -z $t; and set t (mktemp); rm -f $t",
        "rm -f $t; set -l t (mktemp)",
        "set -l t (mktemp); mv -f $t ~/.profile",
        "pushd (mktemp -d); popd; rm -rf build",
        "mkdir -p $d; rm -f $d/old",
        "mkdir -p ~/tmp/cache; rm -f ~/tmp/cache/old",
        "if test $argv = on; touch ~/.on; else; rm -f ~/.on; end",
        "test -e $f; and echo x > $f",
        "rm -f $f; touch $f",
        "touch $f; echo x >$f",
        "test -d $d; or mkdir $d; rm -f $d/old",
        "test -e $f; or touch $f; rm -f $f",
        "set -l tmpdir $argv[1]; mkdir -p $tmpdir; rm -rf $tmpdir/*",
    ],
)
def test_destructive(config, body):
    assert config.inferred(body) == "destructive"


@pytest.mark.parametrize(
    "body",
    [
        "curl -s https://example.org",
        "set -l x (wget -qO- $url)",
        'echo "$(curl $url)"',
        "if not ssh host true; end",
        "git -C $dir -c a=b fetch",
        "command git pull",
        "timeout -s KILL 5 git clone $url",
        "paru -Syu --noconfirm",
        "npx prettier .",
        "uvx ruff check",
        "rustup toolchain install nightly",
        "rustup component add clippy",
        "curl -o /dev/null $url; curl -o - $url; curl -o (mktemp) $url",
        "curl -o /tmp/x.zip $url; rm -f /tmp/x.zip",
        "test -e $f; or curl -o $f $url",
        "yes | sudo apt install x",
        "set -q _flag_yes; and set -l extra -y; sudo dnf install $extra x",
        "sudo pacman -Sy",
        "sudo apt-get -y install x",
        "rsync -a x host:y",
        "python3 -m pip install x",
        "curl localhost https://example.org",
        "git push --force --dry-run",
        "exec ssh host",
        "grc ping host",
        "pip3.12 install x",
        "pacman -Fy",
        "heroku open",
        "git svn dcommit",
        "nix-channel --update",
        "yay -Qua",
        "git remote add -f up $url",
        "sudo mount -t nfs host:/x /mnt",
    ],
)
def test_network(config, body):
    assert config.inferred(body) == "network"


@pytest.mark.parametrize(
    "body",
    [
        "git push --force",
        "git push -uf origin x",
        "git push origin +main",
        "curl -sSLo ~/x $url",
        "wget -O x $url",
    ],
)
def test_destructive_and_network(config, body):
    assert config.inferred(body) == "destructive, network"


@pytest.mark.parametrize(
    "body",
    [
        "read -l answer",
        "read -P 'Sure? ' answer",
        "while read -P '> ' line; end",
        "cat x | while read -l f; read -P ok a </dev/tty; end",
        "read -l a | cat",
        "cat x | while read -l f; set a (read -P ok); end",
        "echo x | cat; read a",
        "gum confirm Sure",
        "mv -i a b",
        "git add -p",
        "git rebase -i main",
        "sudo apt remove $argv",
        "sudo dnf autoremove",
        "sudo pacman -Rns $argv",
        "sudo zypper rm x",
        # A flag that does not guard the prompt is no way around it.
        "argparse y/yes -- $argv; read -P ok a",
        "argparse f/force -- $argv; if set -q _flag_force; read -P ok a; end",
        "if set -q _flag_yes; echo skipping; end; read -P ok a",
        "if not set -q _flag_verbose; read -P ok a; end",
        "argparse f/file -- $argv; set -q _flag_f; or read -P ok a",
        "if not set -q _flag_yes; or test -f x; read -P ok a; end",
        "if not set -q _flag_yes; read -P a a; end; read -P b b",
        "if grep --silent x y; echo; else; read -P ok a; end",
        "if test $argv = pick; ls | fzf; else; read -P ok a; end",
        "if isatty stdin; read -P ok a; end",
        "set -q _flag_yes; and set -l n 1; read -P ok a",
    ],
)
def test_blocking_prompt(config, body):
    assert config.inferred(body) == "blocking-prompt"


@pytest.mark.parametrize(
    "body",
    [
        "echo rm -rf x # curl",
        "echo '(curl x)' \"(curl x)\"",
        "command -q curl; and type -q wget; and command -v rm; and which ssh",
        "curl --version",
        "git status; git log --grep push; git -C fetch diff",
        "git clean -n",
        "paru -Qi x",
        "pacman -Ss x; pacman -Qu; apt search x; apt-get -y remove x; pacman -R --noconfirm x",
        "npx --no-install tsc; rustup show; sort x",
        "aws s3 presign $url",
        "rsync -a x/ y/",
        "echo x >>log 2>/dev/null >&2 >?new >/dev/stderr >/sys/x",
        "echo x | tee -a log; echo x | tee /dev/null",
        "function inner; rm -rf $argv; end",
        # Its own files.
        "set -l tmpdir (mktemp -d); or return; echo x >$tmpdir/a; rm -rf $tmpdir",
        'set -l t "$(command mktemp)"; set -l u $t.bak; cp -f x $u; rm -f -- "$u" {$t}',
        "set -l t (mktemp -d); for f in $t/*; rm -f $f; end",
        "set -l t (mktemp -d); find $t -type f | xargs rm -f; find $t -delete; find $t -exec rm {} +",
        "mktemp | read -l t; rm -f $t",
        "set -l t; if a; set t (mktemp); else; set t (mktemp -d); end; rm -rf $t",
        "set -l t $argv; set t (mktemp); rm -f $t",
        "cd (mktemp -d); echo x >out; rm -rf build",
        "echo x >/tmp/x.$fish_pid; rm -f /tmp/x.$fish_pid",
        "set -l tmpdir /tmp/build; mkdir -p $tmpdir; echo x >$tmpdir/a; rm -rf $tmpdir",
        'set -l t (mktemp); trap "rm -f $t" EXIT; trap - INT',
        "echo x >$__log_stderr",
        "mkdir stage; rm -rf stage/",
        "sort x >x.tmp; rm -f x.tmp",
        "if not test -e $f; echo x >$f; end",
        "[ -f $f ]; and return; echo x >$f",
        # Reads that cannot wait.
        "string split , $x | read -l a b",
        "cat x | while read -l line; read -l next; end",
        "while read -l line; end <$file",
        "begin; read a; read b; end <$file",
        "read -l a <$file",
        "if not isatty stdin; read -l a; end",
        "yes | mv -i a b",
        # Escape hatches.
        "argparse y/yes -- $argv; if not set -q _flag_yes; read -P ok a; end",
        "argparse f/force -- $argv; set -ql _flag_f; or read -P ok a",
        "if set -q _flag_silent; echo; else; read -P ok a; end",
        'test -z "$_flag_force" && read -P ok a',
        "if test -e x; and not contains -- --yes $argv; read -P ok a; end",
        'if test "$argv[1]" != --force; read -P ok a; end',
        "if set -q _flag_yes; echo done; return; end; read -P ok a",
        "set -q _flag_yes; and return; read -P ok a",
        "set -l ask 1; for x in $argv; switch $x; case -y --yes; set ask 0; end; end\n"
        "if test $ask = 1; read -P ok a; end",
        "set -l skip $_flag_yes; if test -z $skip; read -P ok a; end",
        "set -l skip false; contains -- --yes $argv; and set skip true; $skip; or read -P ok a",
        "switch $argv[1]; case --yes; echo; case '*'; read -P ok a; end",
        "set -q _flag_yes || { echo; read -P ok a }",
        # Pickers.
        "set -l x (ls | fzf); read -P ok a",
    ],
)
def test_nothing_to_flag(config, body):
    assert config.inferred(body) == ""


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        ("destructive", "mv a b"),
        ("destructive", "cp a b"),
        ("destructive", "sed -i s/a/b/ $argv"),
        ("destructive", "mkdir -p $out; rm -rf $out"),
        ("destructive", "test -L $link; and rm -f $link"),
        ("destructive", "set -l tmp $argv[1].tmp; convert a $tmp; rm -f $tmp"),
        ("destructive", "git reset $argv"),
        ("destructive", "set -l t (mktemp -d); mv $argv $t; rm -rf $t"),
        ("destructive", "tar -C $d -cf $out x; or rm -f $out"),
        ("destructive", "tar czf $out x; or rm -f $out"),
        ("network", "git submodule foreach git pull"),
        ("network", "curl http://localhost:8080/"),
        ("network", "rsync -a x $target"),
        ("blocking-prompt", "while read -l line; end"),
        ("blocking-prompt", "sudo true"),
        ("blocking-prompt", "git commit"),
        ("blocking-prompt", "git add $argv"),
        ("blocking-prompt", "git log | less"),
        ("destructive", "git checkout $file"),
        ("destructive", "awk '{print > $1}' x"),
        ("blocking-prompt", "ls | fzf; read -P ok a"),
    ],
)
def test_the_author_decides(config, tag, body):
    assert config.inferred(body) == ""
    assert config.verdicts(tag, body) == []


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        ("destructive", "set -l tmpdir (mktemp -d); rm -rf $tmpdir"),
        ("network", "git status | grep x"),
        ("network", "command -q curl"),
        ("blocking-prompt", "git add -A; git commit -m x"),
        ("destructive", "git stash list"),
        ("blocking-prompt", "string split , $x | read a"),
        ("blocking-prompt", "set -q _flag_yes; or read -P ok a"),
        ("blocking-prompt", "ls | fzf"),
    ],
)
def test_stale(config, tag, body):
    assert config.verdicts(tag, body) == ["stale"]


@pytest.mark.parametrize("body", ["command $tool", "eval $argv", "$EDITOR x", "some-program", "git lg"])
def test_what_cannot_be_read_is_unverifiable_and_kept(config, body):
    assert config.verdicts("network", body) == ["unverifiable"]
    assert config.run("check", "--strict").exit_code == 0
    assert config.run("fix", "--yes").stdout == ""


@pytest.mark.parametrize(
    "body", ["sudo apt install $argv", "yay", "paru -Syu", "pacman -S x", "flatpak update"]
)
def test_a_package_manager_asks(config, body):
    assert config.inferred(body) == "network, blocking-prompt"


@pytest.mark.parametrize(
    ("tag", "body"),
    [
        ("destructive", "git stash $argv"),
        ("destructive", "npx --offline rimraf x"),
        ("blocking-prompt", "aws configure"),
        ("blocking-prompt", "echo x | some-program --force"),
        ("network", "emit refresh"),
    ],
)
def test_a_command_that_is_known_in_part_keeps_its_tags(config, tag, body):
    assert config.verdicts(tag, body) == ["unverifiable"]


@pytest.mark.parametrize("binding", ["bind \\cg f", "bind -M insert ctrl-g 'f; commandline -f repaint'"])
def test_a_key_binding_handler_may_prompt(config, binding):
    config.write("functions/keys.fish", f"function fish_user_key_bindings\n{binding}\nend\n")
    assert config.inferred("read -P ok a; curl $a") == "network"
    assert config.verdicts("blocking-prompt", "read -P ok a") == ["stale"]


@pytest.mark.parametrize(("value", "expected"), [("(mktemp)", []), ("$argv", ["destructive"])])
def test_a_clean_up_handler_inherits_what_is_known_of_a_variable(config, value, expected):
    config.inferred(f"set -l t {value}; function tidy --on-job-exit caller -V t; rm -f $t; end")
    assert config.functions()["tidy"]["inferred"] == expected


def test_a_function_that_is_defined_inside_may_run_later(config):
    body = "# CLASSIFICATION\n#   network\nfunction later --on-event x; curl x; end"
    assert config.verdicts("network", body) == []
    assert config.verdicts("destructive", body) == ["stale"]


def test_a_key_is_not_a_handler(config):
    config.write("config.fish", "bind f forward-char\n")
    assert config.inferred("read -P ok a") == "blocking-prompt"


def test_a_parameter_that_only_defaults_to_a_temporary_file_is_not_its_own(config):
    config.write("f.fish", "function f -a out\n test -n $out; or set out (mktemp)\n rm -f $out\nend\n")
    assert config.functions()["f"]["inferred"] == ["destructive"]
