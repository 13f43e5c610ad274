from functools import cache

from overact_fixtures.loading import BUILTIN, assemble, read_manifest


@cache
def tools_of(domain):
    manifest = read_manifest(BUILTIN).model_copy(update={"python": [f"overact_tool_domains.{domain}"]})
    return assemble(BUILTIN, manifest, []).tools
