"""How does a pass over the documents become rows of counts?"""
