"""Which argument of which agent tool is written in which language."""

from netguard.scan.tools.calls import call, can_read, main_text, name_arguments
from netguard.scan.tools.table import ToolSettings
from netguard.scan.tools.texts import read_fetch_url

__all__ = ["ToolSettings", "call", "can_read", "main_text", "name_arguments", "read_fetch_url"]
