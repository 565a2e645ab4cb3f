import json

from netguard import paths
from netguard.audit import segments
from netguard.audit.counts.query import Query
from netguard.audit.counts.rollups import Spools
from netguard.report.summary import summarise
from tests.support import netguard


def tally(*sources, workers=1, **query):
    return Spools(segments.find(sources), paths.state_dir(), workers).tally(Query(**query))


def summary(*sources, **options):
    return summarise(tally(*sources, **options))


def report(*options):
    result = netguard("report", "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
