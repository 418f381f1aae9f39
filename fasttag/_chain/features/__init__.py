"""Find the features of tokens.

In: tokens, with any earlier layers. Out: for each token the set Z of the features that fire, as
row numbers of the weights. `history.py` numbers the rows that earlier tags select.
"""
