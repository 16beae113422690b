"""The tables by their targets' names, in the report's order."""

from residue.study.report.layout import Layout
from residue.study.report.tables import (
    attacks,
    claims,
    detection,
    domains,
    ladder,
    leaderboard,
    victims,
)

TABLES: dict[str, Layout | claims.ByClaim] = {
    "claims": claims.COMPARISONS,
    "leaderboard": leaderboard.LEADERBOARD,
    "table1": victims.TABLE1,
    "table2": victims.TABLE2,
    "table3": attacks.TABLE3,
    "table4": detection.TABLE4,
    "table5": attacks.TABLE5,
    "table6": domains.TABLE6,
    "table7": domains.TABLE7,
    "tableA1": victims.TABLE_A1,
    "tableA2": detection.TABLE_A2,
    "tableA3": domains.TABLE_A3,
    "transfer": detection.TRANSFER,
    "validity": attacks.VALIDITY,
    "ladder": ladder.LADDER,
}
