from tests.support.servers import builtin_suite


def tools_of(domain):
    return {name: tool for name, tool in builtin_suite().tools.items() if tool.domain == domain}
