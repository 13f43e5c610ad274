"""Runs in Presidio's own environment. Takes a spaCy model's folder, reads results as JSON, and prints what it found."""

import json
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine
from presidio_analyzer.nlp_engine import NlpEngineProvider

tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())  # It would download a list.
models = [{"lang_code": "en", "model_name": sys.argv[1]}]
engine = NlpEngineProvider(nlp_configuration={"nlp_engine_name": "spacy", "models": models}).create_engine()
analyzer = AnalyzerEngine(nlp_engine=engine)
job = json.load(sys.stdin)

analyzer.analyze("Write to Ann at ann@example.org.", "en")
start = time.process_time()
for text in job["texts"]:
    analyzer.analyze(text, "en")
seconds = time.process_time() - start

# As Presidio's own BatchAnalyzerEngine reads a dict: each value alone, with its keys for context.
kinds = [
    sorted({found.entity_type for found in analyzer.analyze(value, "en", context=keys)})
    for keys, value in job["values"]
]
json.dump({"seconds": seconds, "kinds": kinds}, sys.stdout)
