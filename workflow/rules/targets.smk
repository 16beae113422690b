# The names by which you ask for one table or figure, as in `snakemake --cores all table4`.


rule table1:
    """The datasets."""
    input:
        table("table1"),


rule table2:
    """How accurate the victims are."""
    input:
        table("table2"),


rule table3:
    """How often each attack fools the victim."""
    input:
        table("table3"),


rule table4:
    """Each detector on each text task's main attack."""
    input:
        table("table4"),


rule table5:
    """Attacks that avoid the residue detector."""
    input:
        table("table5"),


rule table6:
    """The size of discrete and continuous attacks, on one text task."""
    input:
        table("table6"),


rule table7:
    """Detection of discrete and continuous attacks, on one text task and on images."""
    input:
        table("table7"),


rule tableA1:
    """The training settings."""
    input:
        table("tableA1"),


rule tableA2:
    """Each detector on each attack on text."""
    input:
        table("tableA2"),


rule tableA3:
    """The size of discrete and continuous attacks, on every text task."""
    input:
        table("tableA3"),


rule claims:
    """A verdict on each claim."""
    input:
        table("claims"),


rule leaderboard:
    """Every detector on the main attack, with its cost."""
    input:
        table("leaderboard"),


rule transfer:
    """The residue detector of each attack and budget, scored on every other."""
    input:
        table("transfer"),


rule validity:
    """Whether each attack keeps the meaning."""
    input:
        table("validity"),


rule ladder:
    """From our reading of the authors' code to our protocol, one change a row."""
    input:
        table("ladder"),


rule figure1:
    """The residue plot: each principal component before and after an attack."""
    input:
        figure("figure1"),


rule figure2:
    """The sweep over windows of principal components."""
    input:
        figure("figure2"),


rule figureA1:
    """Each attack's impact against the number of words changed."""
    input:
        figure("figureA1"),


rule figureA2:
    """The residue plots of the other text tasks."""
    input:
        figure("figureA2"),


rule figure_reproduction:
    """Each of the paper's numbers against ours."""
    input:
        figure("figure_reproduction"),


rule figure_strength:
    """Detection against the fooling rate."""
    input:
        figure("figure_strength"),


rule figure_learning:
    """Detection against the number of fitting pairs."""
    input:
        figure("figure_learning"),


rule figure_surface:
    """Detection against the share of words changed."""
    input:
        figure("figure_surface"),
