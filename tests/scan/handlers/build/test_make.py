import os
import re
import subprocess

import pytest

from tests.scan.repositories import commit
from tests.support import found, scan

MAKEFILES = [
    "default: a Makefile\n.DEFAULT: ; curl $@.example.com",
    "U = $(H).example.com\nH = a\nFIRST := $(U)\nH = b\nall: x ; curl $(FIRST) $(U)\nx: H = c\nx: ; curl $(U)",
    "U = $@.example.com\nEARLY := $(U)\nall: x y\nx y: ; curl $(U)",
    "A = $(B).example.com\nB := one\nB += \nall: ; curl $(subst $() ,,$A)",
    "H ?= one\nH ?= two\nall:\n\t@-curl $(H).example.com",
    "L = a.c b.c\nall: $(L:.c=.o) ; true\n%.o:\n\tcurl $(basename $@).example.com",
    "all: x y\nx y: %: ; curl $*.example.com\nz: ; curl z.example.com",
    "get = curl $(1).example.com\nall:\n\t$(foreach n,$(filter-out b,a b c),$(call get,$(n));)",
    "ifdef NOT_SET\nH = a\nelse ifeq '$(shell echo b)' 'b'\nH = b\nelse\nH = c\nendif\nall: ; curl $(H).example.com",
    ".DEFAULT_GOAL := b\na: ; curl a.example.com\nb:: ; curl b.example.com\nb:: ; curl c.example.com",
    "all: H = a\nall: inner\ninner: ; curl $(or $(NONE),$(H)).example.com",
    "define two\ncurl a.example.com\ncurl b.example.com\nendef\nall: # see c\n\n# note\n\t$(two)",
    "L = a \\\n    b # c\nall: | first\n\tcurl $(lastword $(L)).example.com\nfirst:\n\tcurl $(word 1,$(L)).example.com",
    "all:\nifneq (,$(findstring x,y))\n\tcurl a.example.com\nendif\n\tcurl $(if $(NONE),b,c).example.com",
]


@pytest.mark.parametrize("makefile", MAKEFILES)
def test_the_recipes_are_those_that_make_itself_would_run(makefile, tmp_path):
    targets = found(scan("make", tmp_path, files={"Makefile": makefile + "\n"}))
    printed = subprocess.run(["make", "-n"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert targets == {f"{host}:80" for host in re.findall(r"\w+\.example\.com", printed)} != set()


@pytest.mark.parametrize(
    ("source", "makefile", "expected"),
    [
        (
            "make",
            "ifeq ($(shell probe),x)\nH = a\nelse\nH = b\nendif\nall: ; curl $H.example",
            "a.example:80 b.example:80",
        ),
        ("make $GOAL", "a: ; true\nb: ; curl b.example", "b.example:80"),
        ("make", "all: ; curl https://$(DEPLOY_HOST)/", "gap"),
        ("make H=a", "H = b\nall: ; $(MAKE) get\nget: ; curl $(H).example", "a.example:80"),
        ("make", "all: ; $(MAKE) all", ""),
        ("make -n", "all: ; +curl a.example\n\tcurl b.example", "a.example:80"),
        ("make", "all: ; true\ninclude deps.mk\ndeps.mk: ; curl a.example", "a.example:80"),
        ("make", "a := xx\n" + "a := $a$a\n" * 40, "gap"),
    ],
)
def test_what_is_not_known_is_followed_every_way_or_is_a_gap(source, makefile, expected, tmp_path):
    assert found(scan(source, tmp_path, files={"Makefile": makefile})) == set(expected.split())


TOOL = "lint: tool ; true\n{} ; curl a.example.com\n"


def with_tool(folder, rule):
    """A checkout in which `tool` is newer than `old`, and older than `new`."""
    commit(folder, {"Makefile": TOOL.format(rule)})
    for second, name in enumerate(("old", "tool", "new")):
        (folder / name).touch()
        os.utime(folder / name, (second, second))


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("", "tool:"),
        ("", "tool: old"),
        ("", "tool: new"),
        ("", "tool::"),
        ("", ".PHONY: tool\ntool:"),
        ("", "FORCE:\ntool: FORCE"),
        ("", "old: new ; true\ntool: old"),
        ("", "MAKEFLAGS += -B\ntool:"),
        ("-B", "tool:"),
        ("--always", "tool:"),
        ("-W old", "tool: old"),
    ],
)
def test_a_target_is_up_to_date_where_make_itself_says_so(words, rule, tmp_path):
    with_tool(tmp_path, rule)
    printed = subprocess.run(["make", "-n", *words.split()], cwd=tmp_path, capture_output=True, text=True).stdout
    assert bool(found(scan(f"make {words}", tmp_path))) == ("curl" in printed)


@pytest.mark.parametrize("source", ["tidy; make", "rm tool; make", "make $(flags)", "make; tidy; make"])
def test_no_target_is_up_to_date_after_a_command_that_may_remove_it(source, tmp_path):
    with_tool(tmp_path, "tool:")
    assert found(scan("make", tmp_path)) == set()
    assert found(scan(source, tmp_path)) == {"a.example.com:80"}


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ("command -v docker 2>/dev/null || command -v podman 2>/dev/null", "pull a.example.com/app"),
        ("command -v podman >/dev/null && echo podman || echo docker", "pull a.example.com/app"),
        ("if docker compose version >/dev/null; then echo docker compose; else echo docker-compose; fi", "pull"),
    ],
)
def test_a_choice_between_programs_starts_one_of_them(choice, words, tmp_path):
    files = {
        "Makefile": f"ENGINE ?= $(shell {choice})\nall: ; $(ENGINE) {words}\n",
        "justfile": f"engine := `{choice}`\nall:\n    {{{{engine}}}} {words}\n",
        "compose.yaml": "services: {app: {image: a.example.com/app}}",
    }
    commit(tmp_path, files)
    assert found(scan("make", tmp_path)) == found(scan("just", tmp_path)) == {"a.example.com:443"}


def test_a_choice_between_hosts_keeps_both(tmp_path):
    files = {"Makefile": "all: ; curl $(shell check >log && echo a.example.com || echo b.example.com)\n"}
    assert found(scan("make", tmp_path, files=files)) == {"a.example.com:80", "b.example.com:80"}
