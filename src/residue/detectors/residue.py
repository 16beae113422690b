from residue.settings import Settings
class Residue(Settings): pass
