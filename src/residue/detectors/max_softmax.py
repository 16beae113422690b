from residue.settings import Settings
class MaxSoftmax(Settings): pass
