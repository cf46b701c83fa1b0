"""A drug's dose, form and route don't make it another drug."""

from tests.cohorts.reading import extract_of, features_of
from tests.support import graph_of, write_project

DRUGS = {
    "furosemide": [
        "Furosemide",
        "FUROSEMIDE 40 MG PO TABS",
        "furosemide40mg",
        "furosemide 40",
        "10 ML Furosemide 10 MG/ML Injection",
        "furosemide (LASIX) tablet 20 mg",
        "Furosemide 40mg/4mL 4mL VIAL",
        "furosemide_40_mg_iv",
    ],
    "metoprolol_succinate": ["24 HR Metoprolol Succinate 25 MG Extended Release Oral Tablet [Toprol]"],
    "metoprolol_tartrate": ["Metoprolol Tartrate 12.5mg TAB"],
    "sacubitril_valsartan": [
        "Sacubitril-Valsartan (24mg-26mg)",
        "sacubitril 49 MG / valsartan 51 MG Oral Tablet",
    ],
    "sodium_chloride": ["0.9% Sodium Chloride", "Sodium Chloride 3% Inhalation Soln"],
    "insulin_glargine": ["insulin glargine 100 units/mL pen"],
    "vitamin_b_12": ["Vitamin B-12 1000 mcg"],
    "vitamin_b6": ["Vitamin B6 50 mg"],
    "l_carnitine": ["L-Carnitine 330 mg"],
    "4603": ["4603"],
    "med_17": ["MED 17"],
    "c03ca01": ["C03CA01"],
    "medication_5f_12": ["Medication/5f-12"],
}


def test_each_spelling_gives_its_drug(tmp_path):
    spellings = [(drug, name) for drug, names in DRUGS.items() for name in names]
    ids = ["x" * length for length in range(1, len(spellings) + 1)]
    stays = "id  kind  started_at  ended_at\n" + "".join(
        f"{each}1  inpatient  2024-03-01 08:00  2024-03-03 08:00\n" for each in ids
    )
    orders = "patient_id,encounter_id,name\n" + "".join(
        f"{each},{each}1,{name}\n" for each, (_, name) in zip(ids, spellings, strict=True)
    )
    study = 'extends = "readmission_30d"\nfeatures.families = ["medications"]'
    write_project(tmp_path, studies={"drugs": study}, medications=orders, **extract_of(stays))
    found = features_of(graph_of(tmp_path), "drugs")
    assert [found[f"{each}1"]["medications"] for each in ids] == [[drug] for drug, _ in spellings]
