"""Drop-ins for other libraries.

Import the one that you need: `arrow`, `nltk`, `pandas`, `sklearn`, `spacy`, `spark` or `textblob`.
Each needs the extra of the same name.
"""
