"""What every generator records. Run one as `python write_langchain.py FOLDER`, where its library is installed."""

REQUEST = "When does my library book go back?"
LOANS = {"items": [{"id": "loan-1", "title": "Tide Tables", "due_on": "2026-06-02"}]}
FINES_ERROR = "The fines service is down."
ANSWER = "Tide Tables is due on 2 June."
