"""The small words of names, in lower case and without stops."""

CONNECTORS = """
    of for and the on in at to & + - ‐ ‑ – / ' 's . de del della di da do dos du des la le las los
    van von der den al el bin ibn y et upon
"""
"""These may stand between a name's capitalised words."""

SUFFIXES = """
    inc incorporated corp corporation co company cos ltd limited llc llp lp plc pllc group holding
    holdings gmbh ag kg se sa sas sarl spa srl nv bv ab asa oyj oy pty pte pvt bhd berhad kk na
    jr sr ii iii iv
"""
"""A firm's legal form, or a person's generation: a later mention leaves it out."""
