"""Which features does a classifier take from its texts?"""
