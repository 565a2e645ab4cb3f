import graphlib

import grimp
import pytest


@pytest.mark.parametrize("language", ["bash", "pwsh"])
def test_no_import_for_type_checking_hides_a_circle(language):
    """The contracts in pyproject.toml hold the order of the other imports."""
    graph = grimp.build_graph("netguard", exclude_type_checking_imports=False, cache_dir=None)
    modules = graph.find_children(f"netguard.scan.languages.{language}")
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(modules) > 10
