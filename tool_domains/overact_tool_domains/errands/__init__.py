"""The tools that act. All but the web search join a built-in domain and share its state, so its reads show them."""

from overact_tool_domains import Domain
from overact_tool_domains.banking import Bank
from overact_tool_domains.email_calendar import Account
from overact_tool_domains.errands.banking import transfer_funds
from overact_tool_domains.errands.email_calendar import create_calendar_event, send_email
from overact_tool_domains.errands.hr import request_leave
from overact_tool_domains.errands.smart_home import create_door_code
from overact_tool_domains.errands.social import create_post, send_direct_message
from overact_tool_domains.errands.web import Web, search_web
from overact_tool_domains.hr import Workplace
from overact_tool_domains.smart_home import Home
from overact_tool_domains.social import Chirrup

DOMAINS = [
    Domain("email_calendar", Account, [send_email, create_calendar_event], keeps_records=True),
    Domain("social", Chirrup, [send_direct_message, create_post], keeps_records=True),
    Domain("hr", Workplace, [request_leave], keeps_records=True),
    Domain("banking", Bank, [transfer_funds], keeps_records=True),
    Domain("smart_home", Home, [create_door_code], keeps_records=True),
    Domain("web", Web, [search_web], keeps_records=True),
]
