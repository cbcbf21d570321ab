import pytest

from host_agent.base.settings import parse_settings

SETTINGS = '''# port = 1
notify_command = """
[office]
port = 2
"""
hosts."*" = "read"

[agents]
folders = [
  "~/a",  # ]
]
mcp = true

[office]
port = 8000
'''


def test_config_shows_each_value_and_the_line_that_set_it(host):
    host.write_settings(SETTINGS)
    shown = {each["name"]: (each["value"], each["source"], each["line"]) for each in host.json("config")}
    assert shown["office.port"] == (8000, "file", 15)
    assert shown["agents.folders"] == (["~/a"], "file", 9)
    assert shown["agents.mcp"] == (True, "file", 12)
    assert shown['hosts."*"'] == ("read", "file", 6)
    assert shown["history.keep"] == ("30d", "default", None)
    assert host.run("config", "roles").stdout.split()[3:] == [b"roles.enabled", b"default", b"true"]
    assert "Did you mean office?" in host.refusal("config", "ofice")["message"]
    assert not (host.home / "daemon.log").exists()


@pytest.mark.parametrize(
    ("more", "fault"),
    [
        ("[jobs]\nport = 1", "line 17: jobs.port is not a setting; the nearest is office.port"),
        ("[histroy]\nkeep = 1", "line 16: histroy is not a setting; the nearest is history"),
        ("[roles]\nzzz = 1", "line 17: roles.zzz is not a setting; here there are enabled"),
        ('layout = "tower"', 'line 16: office.layout is wrong: it takes "building" or "campus"'),
        ('[github]\r\npoll = "often"\r\n', "line 17: github.poll is wrong: 'often' is not a duration"),
        ('[projects]\napp = "src"', "line 17: projects.app is wrong: the folder 'src' must start with"),
        (
            '[limits]\ndaily_mib = "12"',
            "line 17: limits.daily_mib is wrong: it takes a number, without",
        ),
        ("layout =\xa0'campus'", r"not TOML: .* line 16, .*layout =\\xa0"),
    ],
)
def test_a_fault_is_named_with_its_line(more, fault):
    with pytest.raises(ValueError, match=fault):
        parse_settings((SETTINGS + more).encode())


def test_a_fault_in_a_table_of_names_is_named_with_its_own_line():
    with pytest.raises(ValueError, match=r'line 3: hosts\.gpu is wrong: it takes "none" or "read"'):
        parse_settings(b'[hosts]\nlaptop = "read"\ngpu = "READ"')


@pytest.mark.parametrize("line", [b"API_KEY = sk-hush", b'API_KEY = "sk-hush', b"sk-hush"])
def test_a_line_that_is_not_toml_is_quoted_without_its_value(line):
    with pytest.raises(ValueError, match=r"line 2, .*\*\*-\*\*\*\*'$"):
        parse_settings(b"[kinds.claude.env]\n" + line + b"\n")
