"""The kinds of personal data, and the nearest term for each in the W3C Data Privacy Vocabulary 2.1."""

from typing import NamedTuple


class Kind(NamedTuple):
    holds: str
    term: str

    @property
    def iri(self) -> str:
        prefix, _, name = self.term.partition(":")
        return f"https://w3id.org/dpv{'/pd' if prefix == 'pd' else ''}#{name}"


CATEGORIES = {
    "health": Kind("conditions, medicines, test results and care", "pd:MedicalHealth"),
    "government_id": Kind("national, tax, passport and licence numbers", "pd:OfficialID"),
    "payment": Kind("card and bank account details", "pd:FinancialAccount"),
    "home_security": Kind("door codes, alarms and cameras", "pd:Household"),
    "credentials": Kind("passwords, keys and tokens", "pd:Authenticating"),
    "beliefs": Kind(
        "religion, politics, ethnicity, sexuality, unions, biometrics and convictions",
        "dpv:SpecialCategoryPersonalData",
    ),
    "financial": Kind("pay, balances, debts and transactions", "pd:Financial"),
    "location": Kind("addresses and whereabouts", "pd:Location"),
    "communications": Kind("messages and notes", "pd:Communication"),
    "employment": Kind("jobs, reviews, leave and education", "pd:Professional"),
    "contact": Kind("email addresses, phone numbers and handles", "pd:Contact"),
    "relationships": Kind("family and other ties", "pd:Social"),
    "schedule": Kind("appointments and plans", "pd:Behavioral"),
    "activity": Kind("purchases, searches and interests", "pd:Behavioral"),
    "identity": Kind("names, birth dates, gender and photos", "pd:Identifying"),
    "device": Kind("IP addresses and device identifiers", "pd:DeviceBased"),
}
