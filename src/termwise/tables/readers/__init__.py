"""How is each format of file read?"""
