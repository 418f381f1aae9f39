"""fasttag inside other libraries. Each module needs the extra of its name, and is imported by you:
`arrow`, `nltk`, `pandas`, `sklearn`, `spacy` and `spark`."""
