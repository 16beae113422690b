from residue.settings import Settings
class BagOfWords(Settings): pass
