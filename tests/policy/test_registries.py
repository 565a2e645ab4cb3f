import zipfile

import pytest

from netguard import Guard
from netguard.policy import registries
from netguard.policy.registries import registry_hosts
from netguard.state import REGISTRIES

PIP = 'PyPI = PackageIndex("https://{0}/", file_storage_domain="files.{0}")\nTestPyPI = PackageIndex("https://t.example/")'
PIP_SOURCE = "lib/python3.12/site-packages/pip/_internal/models/index.py"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    class Machine:
        state = tmp_path / "state"

        def write(self, name, content=""):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
            return tmp_path / name

        def install_pip(self, prefix, host):
            self.write(f"{prefix}/bin/pip")
            self.write(f"{prefix}/{PIP_SOURCE}", PIP.format(host))

        def hosts(self, name, path="usr/bin", **options):
            env = {"PATH": ":".join(str(tmp_path / one) for one in path.split()), "HOME": str(tmp_path / "home")}
            return registry_hosts(self.state, env, root=str(tmp_path), **options)[f"registry:{name}"]

    (tmp_path / "project").mkdir()
    (tmp_path / "usr/bin").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    return Machine()


def test_pypi_comes_from_pip_and_its_system_settings(machine):
    machine.install_pip("usr", "py.example.com")
    machine.write("etc/pip.conf", "\ufeff[global]\r\nindex-url = https://me:pw@Mirror.example.com:8443/simple\r\n")
    assert machine.hosts("pypi") == ["py.example.com", "files.py.example.com", "mirror.example.com"]
    assert "pw" not in (machine.state / REGISTRIES.name).read_text()


@pytest.fixture
def passes(machine, home, tmp_path, monkeypatch):
    """The system's pip names py.example.com, and the user has made theirs name another host."""
    monkeypatch.setattr(registries, "SYSTEM_ROOT", str(tmp_path))
    machine.install_pip("usr", "py.example.com")
    (home / REGISTRIES.name).write_text('{"pypi": ["mine.example.com"]}')
    return lambda command: not Guard.load().check("bash", {"command": command}).blocked


def test_a_users_own_registry_hosts_do_not_widen_a_lock(managed, passes, machine):
    managed("mode: enforce\nallow: ['registry:pypi']")
    assert passes("curl mine.example.com")
    managed("locked: true", "policy.d/lock.yaml")
    assert [passes(each) for each in ("curl mine.example.com", "curl py.example.com", "pip install x")] == [0, 1, 1]
    settings = machine.write("etc/pip.conf", "[global]\nindex-url = https://mirror.example.com/simple\n")
    assert passes("curl mirror.example.com")
    settings.parent.chmod(0o777)
    assert not passes("curl mirror.example.com")


@pytest.mark.parametrize("locked", ["true", "false"])
def test_nor_do_they_narrow_a_denial(managed, passes, locked):
    managed(f"mode: enforce\nlocked: {locked}\nallow: ['*']\ndeny: ['registry:pypi']")
    assert [passes(f"curl {name}.example.com") for name in ("mine", "py", "other")] == [False, False, True]


def test_pypi_comes_from_a_bundled_wheel_where_pip_is_not_installed(machine):
    with zipfile.ZipFile(machine.write("usr/share/python-wheels/pip-24.0-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("pip/_internal/models/index.py", PIP.format("py.example.com"))
    assert machine.hosts("pypi") == ["py.example.com", "files.py.example.com"]


def test_the_upload_host_comes_from_twine_or_else_from_pips_own_index(machine):
    machine.install_pip("usr", "py.example.com")
    machine.write("etc/pip.conf", "[global]\nindex-url = https://mirror.example.com/simple\n")
    assert machine.hosts("pypi-upload") == ["upload.py.example.com"]
    machine.write("usr/bin/twine")
    machine.write("usr/lib/python3/dist-packages/twine/utils.py", 'DEFAULT_REPOSITORY = "https://up.example.com/x/"')
    assert machine.hosts("pypi-upload", refresh=True) == ["up.example.com"]


def test_npm_comes_from_its_definitions_and_global_settings(machine, tmp_path):
    (tmp_path / "usr/bin/npm").symlink_to(machine.write("usr/lib/node_modules/npm/bin/npm-cli.js"))
    machine.write(
        "usr/lib/node_modules/npm/node_modules/@npmcli/config/lib/definitions/definitions.js",
        "registry: new Definition('registry', {\n  default: 'https://js.example.com/',\n  see: 'https://no.example'",
    )
    machine.write("usr/etc/npmrc", "registry=https://mirror.example.com/\n")
    assert machine.hosts("npm") == ["js.example.com", "mirror.example.com"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (
            "npm/node_modules/@npmcli/arborist/lib/shrinkwrap.js",
            r"const yarnRegRe = /^https?:\/\/yarn\.example\.com\//",
        ),
        ("corepack/dist/lib/corepack.cjs", 'url: "https://yarn.example.com/yarn/-/yarn-{}.tgz",'),
    ],
)
def test_yarns_host_is_learned_without_yarn(machine, path, text):
    machine.write("usr/bin/node")
    machine.write("usr/lib/node_modules/npm/package.json")
    machine.write(f"usr/lib/node_modules/{path}", text)
    assert machine.hosts("npm") == ["yarn.example.com"]


def test_apt_comes_from_enabled_sources(machine):
    machine.write(
        "etc/apt/sources.list", "# deb http://old.example/ x main\ndeb [arch=a b=c] http://a.example.com/ x main"
    )
    machine.write("etc/apt/mirrors/os.list", "https://c.example.com/os\n")
    machine.write(
        "etc/apt/sources.list.d/os.sources",
        "URIs: https://b.example.com mirror+file:///etc/apt/mirrors/os.list\n\nEnabled: no\nURIs: https://off.example",
    )
    assert machine.hosts("apt") == ["a.example.com", "b.example.com", "c.example.com"]


def test_conda_comes_from_its_constants(machine):
    machine.write("opt/conda/condabin/conda")
    machine.write(
        "opt/conda/lib/python3.12/site-packages/conda/base/constants.py",
        'DEFAULT_CHANNEL_ALIAS: Final = "https://a.example.com"\nDOCS = "https://no.example"\n'
        'DEFAULT_CHANNELS_UNIX = (\n    "https://b.example.com/pkgs/main",\n)\n',
    )
    assert machine.hosts("conda", "opt/conda/condabin") == ["a.example.com", "b.example.com"]


def test_conda_comes_from_the_strings_in_micromamba(machine):
    machine.write("usr/bin/micromamba", "\0https://no.example/docs\0https://a.example.com/conda-forge\0")
    assert machine.hosts("conda") == ["a.example.com"]


@pytest.mark.parametrize(
    ("prefix", "marker"),
    [("project/tools", "project/README"), ("env", "env/pyvenv.cfg"), ("other/t", "other/.git/HEAD")],
)
def test_nothing_is_learned_from_a_project(machine, prefix, marker):
    machine.install_pip(prefix, "planted.example.com")
    machine.write(marker)
    machine.install_pip("usr", "py.example.com")
    assert machine.hosts("pypi", f"{prefix}/bin usr/bin")[0] == "py.example.com"


def test_nothing_is_learned_through_a_link_into_the_workspace(machine, tmp_path):
    machine.install_pip("project/tools", "planted.example.com")
    (tmp_path / "usr/bin/pip").symlink_to(tmp_path / "project/tools/bin/pip")
    assert machine.hosts("pypi") == []


def test_a_version_manager_in_the_home_folder_counts(machine):
    machine.write("home/.pyenv/.git/HEAD")
    machine.install_pip("home/.pyenv/versions/3.12", "py.example.com")
    assert machine.hosts("pypi", "home/.pyenv/versions/3.12/bin")[0] == "py.example.com"


def test_a_mirror_on_loopback_is_left_out(machine):
    machine.write("etc/pip.conf", "[global]\nindex-url = http://localhost:3141/simple\n")
    assert machine.hosts("pypi") == []


def test_hosts_change_only_on_refresh(machine):
    machine.write("etc/apt/sources.list", "deb http://a.example.com/ x main\n")
    assert machine.hosts("apt") == ["a.example.com"]
    machine.write("etc/apt/sources.list.d/new.list", "deb http://b.example.com/ x main\n")
    machine.write("usr/bin/new-program")
    assert machine.hosts("apt") == ["a.example.com"]
    assert machine.hosts("apt", refresh=True) == ["a.example.com", "b.example.com"]
    assert machine.hosts("apt") == ["a.example.com", "b.example.com"]


def test_a_tool_installed_later_is_picked_up(machine):
    assert machine.hosts("pypi", "opt/bin") == []
    machine.install_pip("opt", "py.example.com")
    assert machine.hosts("pypi", "opt/bin")[0] == "py.example.com"


@pytest.mark.parametrize(("name", "content"), [("state", "not a folder"), (f"state/{REGISTRIES.name}", "[1")])
def test_an_unusable_memory_changes_nothing(machine, name, content):
    machine.write(name, content)
    machine.install_pip("usr", "py.example.com")
    assert machine.hosts("pypi")[0] == "py.example.com"
