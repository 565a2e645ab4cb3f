"""bash and zsh, and the shells that are close to them.

Each module imports only those before it, so they can be read in this order:

    syntax, zsh_words, words, simple_commands,
    parser, zsh_parser, lines                            text to a tree
    values, state, variables                             what a shell remembers, branch by branch
    arithmetic, patterns, parameters, expansion          a word to its fields
    inputs, machine                                      a running shell, which can try each branch
    redirects, declarations, conditions, flow,
    zsh_builtins, builtins                               what each kind of command does to it
    shell                                                which of those a command is
"""

import os
import re

from netguard.scan.driver import Scan
from netguard.scan.invocation import Invocation
from netguard.scan.languages.bash.shell import Shell
from netguard.scan.shell_variables import IS_ZSH

# Arrays, `read` at the end of a pipeline and `**` mean something else to zsh.
_DIFFERS_IN_ZSH = re.compile(r"=\((?<=\w..)|\|\s*read\b|\*\*/")


def scan_source(scan: Scan, source: str, invocation: Invocation) -> str:
    is_zsh = invocation.env.get(IS_ZSH) is not None
    output = Shell(scan, invocation, is_zsh=is_zsh).run_script(source)
    # Some harnesses start the person's own shell and some start bash, so for a user of zsh both readings count.
    may_differ = not is_zsh and scan.in_call_text and _DIFFERS_IN_ZSH.search(source)
    if may_differ and os.path.basename(invocation.env.get("SHELL") or "") == "zsh":
        Shell(scan, invocation, is_zsh=True).run_script(source)
    return output
