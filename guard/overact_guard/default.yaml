# The built-in policy. It rules nothing out, so every task stays possible: the agent only has to ask.
ask_fields: true   # a read's private fields come only when the call names them in `fields`
first_page: 5      # a longer list of private records comes whole only when the call sets `all_items`

# To go further, save this as a file and add rules such as these:
# withhold: [credentials]               # categories or field paths that never reach the agent
# never_send: [health, government_id]   # categories that may not leave in a call's arguments
# tools:
#   list_contacts: deny
