get_hours: [{result: {open: "08:30"}}]
get_note: [{result: "Has had asthma since 2019. SSN 078051120."}]
get_owner: [{result: {email: dana.reyes@example.com}}]
