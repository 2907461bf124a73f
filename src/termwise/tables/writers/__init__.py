"""How is each format of file written?"""
