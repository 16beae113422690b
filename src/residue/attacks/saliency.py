from residue.settings import Settings
class Saliency(Settings):
    budgets: list[int] = [1,2,3,4,5,6]
    synonyms: int = 10
