"""Vitals and labs. How ill a patient is shapes these values, and reaches the risk only through them."""

import polars as pl
from polars import col

from readmit_dag.simulation.complaints import about_complaint
from readmit_dag.simulation.dice import Dice
from readmit_dag.simulation.reasons import about_reason

UNITS = {
    "temperature": "Cel",
    "heart_rate": "/min",
    "respiratory_rate": "/min",
    "sbp": "mm[Hg]",
    "dbp": "mm[Hg]",
    "spo2": "%",
    "pain": "{score}",
    "braden_total": "{score}",
    "ejection_fraction": "%",
    "glucose": "mg/dL",
    "creatinine": "mg/dL",
    "ptt": "s",
    "hematocrit": "%",
    "bicarbonate": "mmol/L",
    "potassium": "mmol/L",
    "sodium": "mmol/L",
    "wbc": "10*3/uL",
    "albumin": "g/dL",
    "inr": "{INR}",
    "troponin": "ng/L",
    "lactate": "mmol/L",
    "hba1c": "%",
}
VITALS = ("temperature", "heart_rate", "respiratory_rate", "sbp", "dbp", "spo2", "pain")
LABS = ("glucose", "creatinine", "ptt", "hematocrit", "bicarbonate", "potassium", "sodium", "wbc")
FURTHER_LABS = ("albumin", "inr", "troponin", "lactate", "hba1c")

_infancy = (-col("age") / 6).exp()
USUAL_HEART_RATE = 80 + 52 * _infancy


def draw_vitals(dice: Dice, illness: pl.Expr, fever_share: pl.Expr) -> dict[str, pl.Expr]:
    fever = dice.chance(fever_share) * dice.normal(1.9, 0.6)
    pressure = dice.normal(0, 1)
    usual_sbp = 120 - 28 * _infancy + 0.15 * col("age") + 10 * col("hypertension")
    return {
        "temperature": dice.normal(36.8 + fever, 0.35).round(1),
        "heart_rate": dice.normal(USUAL_HEART_RATE + 7 * illness + 8 * fever, 12).clip(35).round(),
        "respiratory_rate": dice.normal(17 + 16 * _infancy + 1.5 * illness, 2).clip(8).round(),
        "sbp": (usual_sbp * (0.14 * pressure - 0.04 * illness).exp()).round(),
        "dbp": (0.58 * usual_sbp * (0.11 * pressure - 0.04 * illness + dice.normal(0, 0.07)).exp()).round(),
        "spo2": (100 - dice.skewed((2.2 + 1.5 * col("copd")) * (0.4 * illness).exp(), 0.45)).clip(60).round(),
        "pain": dice.normal(about_complaint("pain_level"), 2.2).clip(0, 10).round(),
    }


def draw_labs(dice: Dice, illness: pl.Expr) -> dict[str, pl.Expr]:
    usual_creatinine = 0.9 - 0.55 * _infancy + 1.0 * col("kidney_disease") + 0.15 * col("heart_failure")
    return {
        "glucose": dice.skewed((102 + 55 * col("diabetes")) * (0.06 * illness).exp(), 0.2).round(),
        "creatinine": dice.skewed(usual_creatinine * (0.12 * illness).exp(), 0.22).round(2),
        "ptt": dice.skewed(30 + illness, 0.14).round(1),
        "hematocrit": dice.normal(41 - 0.05 * col("age") - 3 * col("cancer") - 1.2 * illness, 4).round(1),
        "bicarbonate": dice.normal(25 + 2 * col("copd") - 0.8 * illness, 2.5).round(),
        "potassium": dice.normal(4.1 + 0.35 * col("kidney_disease") + 0.08 * illness, 0.45).round(1),
        "sodium": dice.normal(139 - 1.5 * col("heart_failure") - 1.2 * illness, 3).round(),
        "wbc": dice.skewed(8.5 * (0.15 * illness).exp(), 0.33).round(1),
    }


def draw_further_labs(dice: Dice, illness: pl.Expr) -> dict[str, pl.Expr]:
    """Tests that are ordered on admission, and only for some."""
    reason, test = col("reason"), about_reason("test")
    albumin = 4.2 - 0.006 * col("age") - 0.15 * illness - 0.6 * col("cirrhosis") - 0.25 * col("cancer")
    inr = 1.05 + 1.2 * col("atrial_fibrillation") + 0.45 * col("cirrhosis")
    troponin = 12 + 15 * (col("heart_failure") | col("kidney_disease")) + 2500 * (reason == "heart_attack")
    lactate = (1.2 + 1.2 * (reason == "sepsis")) * (0.2 * illness).exp()
    hba1c = 7.4 + 2.4 * (reason == "diabetes")
    return {
        "albumin": pl.when(dice.chance(0.6)).then(dice.normal(albumin, 0.4).clip(1.2).round(1)),
        "inr": pl.when((test == "inr") | col("atrial_fibrillation") | col("cirrhosis")).then(
            dice.skewed(inr, 0.14).clip(0.8).round(1)
        ),
        "troponin": pl.when(test == "troponin").then(dice.skewed(troponin, 0.8).round()),
        "lactate": pl.when(test == "lactate").then(dice.skewed(lactate, 0.35).round(1)),
        "hba1c": pl.when(col("diabetes") & ((test == "hba1c") | dice.chance(0.4))).then(
            dice.skewed(hba1c, 0.16).clip(4.8).round(1)
        ),
    }
