"""How are documents and samples read, in batches?"""
